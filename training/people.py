"""Tables about one varied population, as firms and surveys collect them. None has natural clusters."""

import numpy as np
from groups import between, one_of
from scipy.special import expit


def _traits(rng, n, d):
    """Columns of unit spread that hang together through a few smooth traits."""
    loadings = rng.normal(size=(rng.integers(1, 6), d))
    loadings *= rng.random(loadings.shape) < rng.choice([0.4, 1])
    z = rng.normal(size=(n, len(loadings))) @ loadings + rng.normal(size=(n, d)) * between(rng, 0.4, 2)
    return z / z.std(axis=0)


def _column(rng, z, kind):
    if kind == "amount":
        return np.exp(between(rng, 0.5, 1.7) * z + rng.uniform(2, 8)).round(2)
    if kind == "often zero":
        return _column(rng, z, "amount") * (
            z + rng.normal(size=len(z)) * rng.choice([0, 0.5]) > rng.uniform(-1.3, 0.5)
        )
    if kind == "count":
        return rng.poisson(np.exp(between(rng, 0.5, 1.5) * z + rng.uniform(-1, 2.5)))
    if kind == "share":
        months = rng.choice([6, 12, 100])
        return rng.binomial(months, expit(between(rng, 1, 3) * z + rng.normal())) / months
    if kind == "yes/no":
        return z > rng.uniform(-1.3, 1.3)
    if kind == "age":
        return (18 + 22 * np.exp(0.45 * z)).round().clip(max=rng.choice([70, 200]))
    return (z + rng.normal() * 5).round(rng.integers(1, 4))


def _accounts(rng, n):
    kinds = {"amount": 4, "often zero": 4, "count": 3, "share": 2, "yes/no": 0.7, "age": 1, "plain": 2}
    kinds = {kind: chance * rng.exponential() for kind, chance in kinds.items()}
    X = np.array(
        [_column(rng, z, one_of(rng, kinds)) for z in _traits(rng, n, round(between(rng, 3, 20))).T]
    ).T
    return np.c_[X, X[:, :2].sum(axis=1)] if rng.random() < 0.3 else X


def _survey(rng, n):
    d, top = round(between(rng, 5, 35)), rng.choice([2, 2, 4, 5, 6, 7, 10])
    z = _traits(rng, n, d) + rng.normal(size=d) * rng.uniform(0, 0.9)
    z *= np.exp(rng.normal(size=(n, 1)) * rng.uniform(0, 0.35))  # some people use the ends of a scale more
    answers = ((top + 1) / 2 + z * top * rng.uniform(0.2, 0.35)).round().clip(1, top)
    about = [
        _column(rng, each, one_of(rng, {"age": 2, "yes/no": 2, "count": 1}))
        for each in rng.normal(size=(rng.integers(4), n))
    ]
    return np.column_stack([answers, *about])


def _buyers(rng, n):
    """Recency, frequency and spend of people who buy at their own pace until they lapse."""
    span, pace = between(rng, 200, 1500), rng.gamma(between(rng, 0.3, 2), size=n)
    age = span * (1 - rng.random(n) * rng.choice([0.15, 0.5, 1]))
    active = np.minimum(age, rng.exponential(span * between(rng, 0.2, 3), n))
    repeats = rng.poisson(pace / pace.mean() * active / span * between(rng, 1, 20))
    recency = age - active * rng.random(n) ** (1 / np.maximum(repeats, 1)) * (repeats > 0)
    spend = (repeats + 1) * np.exp(rng.normal(3, between(rng, 0.4, 1), n))
    return np.c_[recency.round(), repeats + 1, spend.round(2)]


def _curves(rng, n):
    """Readings over a day or a year: a common shape, whose height and parts vary smoothly."""
    hours, orders = np.linspace(0, 1, rng.choice([12, 24, 48, 96])), np.arange(6)[:, None]
    waves = np.cos(np.pi * orders * hours + rng.uniform(0, 7, (6, 1))) / (1 + orders) ** rng.uniform(0.7, 2)
    logs = (2 * rng.normal(size=6) + rng.normal(size=(n, 6))) @ waves * between(rng, 0.05, 0.6)
    return np.exp(logs + rng.normal(size=logs.shape) * between(rng, 0.005, 0.1))


def people(rng):
    X = one_of(rng, {_accounts: 5, _survey: 3, _buyers: 1.5, _curves: 0.7})(
        rng, round(between(rng, 100, 5000))
    )
    return X.astype(float), np.zeros(len(X), int)
