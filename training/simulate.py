"""One simulated table for each family and seed."""

import zlib

import numpy as np
from groups import classes, crowds, draw_k, draw_sizes, draw_width, groups, hidden, needles, textbook
from people import people
from regions import regions
from shapes import hooks, shapes, tangles
from tables import documents, embeddings, purchases, remarks, roughen, sentences, tallies

ONE_POPULATION = 0.2


def _k(rng, most):
    return 1 if rng.random() < ONE_POPULATION else min(draw_k(rng), most)


def mixtures(rng):
    d = draw_width(rng)
    k = _k(rng, 12 if d == 1 or d > 200 else 64)
    return roughen(rng, *groups(rng, k, d, draw_sizes(rng, k, d)))


def counts(rng):
    return tallies(rng, _k(rng, 12))


def topics(rng):
    return (embeddings if rng.random() < 0.6 else documents)(rng, _k(rng, rng.integers(15, 50)))


# How many tables of each family the verdict learns from.
FAMILIES = {
    mixtures: 4500,
    textbook: 2400,
    regions: 1800,
    people: 1400,
    classes: 600,
    counts: 450,
    purchases: 700,
    needles: 400,
    hidden: 400,
    topics: 300,
    sentences: 300,
    remarks: 250,
    crowds: 150,
    shapes: 1000,
    tangles: 400,
    hooks: 200,
}
BY_NAME = {draw.__name__: draw for draw in FAMILIES}
SHAPES = ("shapes", "tangles", "hooks")


def simulated(family, seed):
    """The rows, and each row's group; -1 for a row that belongs to none."""
    return BY_NAME[family](np.random.default_rng([seed, zlib.crc32(family.encode())]))
