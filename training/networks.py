"""Fitting a few small networks by Adam, with dropout on the inputs."""

from itertools import pairwise

import numpy as np

from whichk.verdict.network import Scorer, activations

HIDDEN = (48, 24)
CASES_PER_STEP = 64
RATE, DECAY, DROPOUT = 4e-3, 0.1, 0.1


def input_scales(table):
    """A centre and a spread for each feature. Differences from k are counts, for which 0 and 1 matter."""
    scales = {}
    for name, column in table.items():
        least, low, middle, high, most = np.nanquantile(
            column[:: len(column) // 50_000 + 1], [0.02, 0.25, 0.5, 0.75, 0.98]
        )
        spread = max(high - low, (most - least) / 30) or 1
        scales[name] = (
            [0, 1]
            if "over_k" in name or name.startswith("is_")
            else [float(f"{x:.3g}") for x in (middle, spread)]
        )
    return scales


def fit(table, lengths, gradient, n_networks, epochs):
    """`table` holds the rows of each case in turn. `gradient(scores, rows, lengths)` is of their loss."""
    scorer, starts = Scorer(input_scales(table), []), np.cumsum(lengths) - lengths
    encoded = scorer.encoded(table)
    for seed in range(n_networks):
        rng, widths = np.random.default_rng(seed), (encoded.shape[1], *HIDDEN, 1)
        network = [
            np.vstack([rng.normal(size=(a, b)) / np.sqrt(a), np.zeros(b)], dtype=np.float32)
            for a, b in pairwise(widths)
        ]
        means, squares = [0 * layer for layer in network], [0 * layer for layer in network]
        order = np.concatenate([rng.permutation(len(lengths)) for _ in range(epochs)])
        batches = np.array_split(order, len(order) // CASES_PER_STEP)
        for step, cases in enumerate(batches):
            sizes = lengths[cases]
            rows = np.repeat(starts[cases] - (sizes.cumsum() - sizes), sizes) + np.arange(sizes.sum())
            kept = (rng.random((len(cases), widths[0])) > DROPOUT) / np.float32(1 - DROPOUT)
            values = activations(network, encoded[rows] * kept.repeat(sizes, axis=0))
            slope = (gradient(values[-1][:, 0], rows, sizes)[:, None] / len(cases)).astype(np.float32)
            rate = RATE * min(1, (step + 1) / 100) * (1 - step / len(batches))
            for i in reversed(range(len(network))):
                change = np.vstack([values[i].T @ slope, slope.sum(axis=0)])
                slope = slope @ network[i][:-1].T * (values[i] > 0) if i else None
                means[i] += 0.1 * (change - means[i])
                squares[i] += 0.01 * (change**2 - squares[i])
                network[i] -= rate * (means[i] / (np.sqrt(squares[i]) + 1e-7) + DECAY * network[i])
        scorer.networks.append(network)
    return scorer
