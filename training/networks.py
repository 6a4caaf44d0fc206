"""Fitting one small network by Adam, with dropout on the inputs."""

from itertools import pairwise

import numpy as np

from whichk.verdict.network import Scorer, activations

HIDDEN = (64, 32)
CASES_PER_STEP = 48
RATE, DECAY, DROPOUT = 3e-3, 0.1, 0.15


def input_scales(table):
    """A scorer without networks. Differences from k are counts, for which 0 and 1 matter."""
    some = table.values[:: len(table.values) // 20_000 + 1]
    least, low, middle, high, most = np.nan_to_num(
        np.nanquantile(np.where(np.isnan(some).all(axis=0), 0, some), [0.02, 0.25, 0.5, 0.75, 0.98], axis=0)
    )
    spreads = np.maximum(high - low, (most - least) / 30)
    is_plain = np.array(["over_k" in name or name.startswith("is_") for name in table.names]) | (spreads == 0)
    scales = np.where(is_plain, [[0], [1]], [middle, spreads]).astype(np.float32)
    return Scorer(np.array(table.names), *scales, [])


def fresh(n_inputs, n_outputs, rng, hidden=HIDDEN):
    return [
        np.vstack([rng.normal(size=(a, b)) / np.sqrt(a), np.zeros(b)], dtype=np.float32)
        for a, b in pairwise((n_inputs, *hidden, n_outputs))
    ]


def fit(network, encoded, lengths, chances, gradient, steps, rng, decay=DECAY):
    """`network`, trained further. `encoded` has the rows of each case in turn, drawn by `chances`.

    `gradient(outputs, rows, lengths)` is that of their loss.
    """
    network, starts = [layer.copy() for layer in network], np.cumsum(lengths) - lengths
    means, squares = [0 * layer for layer in network], [0 * layer for layer in network]
    for step, cases in enumerate(
        rng.choice(len(lengths), (steps, CASES_PER_STEP), p=chances / chances.sum())
    ):
        sizes = lengths[cases]
        rows = np.repeat(starts[cases] - (sizes.cumsum() - sizes), sizes) + np.arange(sizes.sum())
        inputs = encoded[rows]
        kept = (rng.random((len(cases), inputs.shape[1]), np.float32) > DROPOUT) / np.float32(1 - DROPOUT)
        inputs *= kept.repeat(sizes, axis=0)
        values = activations(network, inputs)
        slope = (gradient(values[-1], rows, sizes) / len(cases)).astype(np.float32)
        pace = RATE * min(1, (step + 1) / 100) * (1 - step / steps)
        for i in reversed(range(len(network))):
            change = np.vstack([values[i].T @ slope, slope.sum(axis=0)])
            slope = slope @ network[i][:-1].T * (values[i] > 0) if i else None
            means[i] += 0.1 * (change - means[i])
            squares[i] += 0.01 * (change**2 - squares[i])
            network[i] -= pace * (means[i] / (np.sqrt(squares[i]) + 1e-7) + decay * network[i])
    return network


def together(scales, networks):
    return scales._replace(layers=[np.array(layers) for layers in zip(*networks, strict=True)])
