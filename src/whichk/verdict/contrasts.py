"""How clusters differ column by column, whatever the units.

Distances cannot tell two classes from two parts of one. The columns often can: classes differ in many of
them, in spread as well as in level, and against the grain of the correlations, which they leave weaker.
"""

import numpy as np

from whichk.fitting.stack import Stack

Curves = dict[str, np.ndarray]
# Higher is more like classes, for most. Those from "uneven_spreads" on need two clusters or more.
CONTRASTS = (
    *("column_fit", "penalised_column_fit", "pooled_column_fit", "column_tightness", "loosest_column"),
    *("independence", "uneven_spreads", "fit_per_bit", "like_volumes", "volume_by_size"),
    *("best_column", "usual_column", "top_contrast", "second_contrast", "mean_contrast", "median_contrast"),
    *("strong_contrasts", "contrast_breadth", "mixed_signs", "spread_contrast", "least_overlap"),
    *("square_contrast", "sure_contrast", "relative_contrast", "plain_contrast"),
    *("whitened_contrast", "across_grain", "against_grain"),
    *("signature", "mean_signature", "broad_signature", "no_middle", "no_parallel", "directions"),
)
CONTRASTED_KS = 12  # only the specialist reads them, and it judges no larger k
LEAST_VARIANCE = 0.02  # of a column's, so that a constant within a cluster is not infinitely telling
PRIOR_ROWS = 3  # of the pooled variance, added to each cluster's
RIDGE = 0.1
TINY = 1e-30


class Contrasts:
    def __init__(self, columns: np.ndarray) -> None:
        centred = columns - columns.mean(axis=0, dtype=np.float64)
        spreads = centred.std(axis=0)
        varies = spreads > 1e-7 * spreads.max()
        scores = centred[:, varies] / spreads[varies] if varies.any() else np.zeros((len(columns), 1))
        self._width, self._correlations = scores.shape[1], scores.T @ scores / len(scores)
        self._powers = np.hstack([scores, scores * scores], dtype=np.float32)

    def of_one(self, stack: Stack) -> Curves:
        return self._fits(stack, *self._moments(stack))

    def of_several(self, stack: Stack, nearest: np.ndarray, pairs: np.ndarray) -> Curves:
        """`nearest` and `pairs` are the neighbours among the clusters, as in `fitting/valleys.py`."""
        if stack.ks.min() > CONTRASTED_KS:
            return dict.fromkeys(CONTRASTS, np.full(len(stack.ks), np.nan))
        means, variances, pooled, grain = moments = self._moments(stack)
        curves, volumes = self._fits(stack, *moments), np.log(variances).mean(axis=1)
        by_size = volumes - np.log(stack.sizes) / 4
        curves |= {
            "uneven_spreads": curves["column_fit"] - curves["pooled_column_fit"],
            "fit_per_bit": curves["column_fit"] / (_entropy(stack) + 0.05),
            "like_volumes": stack.least(volumes) - stack.most(volumes),
            "volume_by_size": -np.sqrt(np.maximum(stack.mean(by_size**2) - stack.mean(by_size) ** 2, 0)),
            "best_column": -np.log(pooled.min(axis=1)),
            "usual_column": -np.log(_middle(np.sort(pooled))),
        }
        levels = means / np.sqrt(pooled)[stack.owners]
        return (
            curves | _weakest(stack, pairs, means, variances, levels, grain) | _layout(stack, nearest, levels)
        )

    def _moments(self, stack: Stack) -> tuple[np.ndarray, ...]:
        """Each cluster's means and variances; each partition's pooled variances and correlations."""
        means, squares = np.hsplit(stack.means(self._powers), 2)
        own, sizes = np.maximum(squares - means**2, 0) + LEAST_VARIANCE, stack.sizes[:, None]
        pooled = stack.by_rows(own.T).T
        variances = (own * sizes + PRIOR_ROWS * pooled[stack.owners]) / (sizes + PRIOR_ROWS)
        between = np.array([part.T @ part for part in stack.split(means * np.sqrt(sizes / stack.n_rows))])
        within, roots = self._correlations - between + LEAST_VARIANCE * np.eye(self._width), np.sqrt(pooled)
        return means, variances, pooled, within / (roots[:, None] * roots[:, :, None])

    def _fits(self, stack: Stack, *moments: np.ndarray) -> Curves:
        """How well the clusters predict each column alone."""
        _, variances, pooled, grain = moments
        fit, n = -stack.by_rows(np.log(variances).mean(axis=1)), stack.n_rows
        return {
            "column_fit": fit,
            "penalised_column_fit": fit - 2 * _entropy(stack) / self._width - 2 * stack.ks * np.log(n) / n,
            "pooled_column_fit": -np.log(pooled).mean(axis=1),
            "column_tightness": -np.log(pooled.mean(axis=1)),
            "loosest_column": -np.log(stack.most(variances.max(axis=1))),
            "independence": -np.log(np.square(grain).sum(axis=(1, 2)) / self._width),
        }


def _entropy(stack: Stack) -> np.ndarray:
    return -stack.by_rows(np.log(stack.sizes / stack.n_rows))


def _middle(ordered: np.ndarray) -> np.ndarray:
    width = ordered.shape[1]
    return (ordered[:, width // 2] + ordered[:, (width - 1) // 2]) / 2


def _weakest(
    stack: Stack,
    pairs: np.ndarray,
    means: np.ndarray,
    variances: np.ndarray,
    levels: np.ndarray,
    grain: np.ndarray,
) -> Curves:
    """Ways in which two neighbours differ, each for the pair that does so least."""
    (a, b), width = pairs.T, means.shape[1]
    ends, owners = a.searchsorted(stack.edges), stack.owners[a]
    shared, ratios = (variances[a] + variances[b]) / 2, np.log(variances[a] / variances[b])
    apart, steps, chance = means[a] - means[b], levels[a] - levels[b], 1 / stack.sizes[a] + 1 / stack.sizes[b]
    contrasts = apart / np.sqrt(shared)
    ordered, squares = np.sort(abs(contrasts)), contrasts**2
    square, fourths, lengths = squares.mean(axis=1), squares**2, np.square(steps).sum(axis=1) + TINY
    forms = np.stack([grain, np.linalg.inv(grain + RIDGE * np.eye(width))], axis=1)
    along, whitened = np.hstack(
        [
            ((part @ form) * part).sum(axis=2)
            for part, form in zip(np.split(steps, ends[1:-1]), forms, strict=True)
        ]
    )
    weakest = np.lexsort((square, owners))[ends[:-1]][owners]
    is_apart = (pairs[:, :, None] != pairs[weakest][:, None]).all(axis=(1, 2))
    cosines = abs((steps * steps[weakest]).sum(axis=1)) / np.sqrt(lengths * lengths[weakest])
    logs = np.log(square + 0.01)
    found = {
        "top_contrast": np.log(ordered[:, -1] + 0.1),
        "second_contrast": np.log(ordered[:, -min(2, width)] + 0.2),
        "mean_contrast": np.log(ordered.mean(axis=1) + 0.05),
        "median_contrast": np.log(_middle(ordered) + 0.03),
        "strong_contrasts": np.log((fourths / (fourths + 16)).sum(axis=1) + 0.3),
        "contrast_breadth": square**2 / (fourths.mean(axis=1) + TINY),
        "mixed_signs": -abs(contrasts.sum(axis=1)) / (ordered.sum(axis=1) + TINY),
        "spread_contrast": np.log(np.square(ratios).mean(axis=1) + 0.02),
        # The Bhattacharyya distance, for each column.
        "least_overlap": np.log(square / 8 + np.log(np.cosh(ratios / 2)).mean(axis=1) / 2 + 0.003),
        "square_contrast": logs,
        "sure_contrast": np.log(np.maximum(square - 2 * chance, 0.02)),
        "relative_contrast": logs - (np.add.reduceat(logs, ends[:-1]) / np.diff(ends))[owners],
        "plain_contrast": np.log(np.square(apart).mean(axis=1) + 0.005),
        "whitened_contrast": np.log(np.maximum(whitened - width * chance, 1)),
        "across_grain": -np.log(np.maximum(along / lengths, 1e-3)),
        "against_grain": np.log(np.maximum(whitened / lengths, 1e-3)),
        # One cause, such as sex, splits several classes in the same direction.
        "no_parallel": np.where(is_apart, -cosines, np.nan),
    }
    return dict(zip(found, np.fmin.reduceat(list(found.values()), ends[:-1], axis=1), strict=True))


def _layout(stack: Stack, nearest: np.ndarray, levels: np.ndarray) -> Curves:
    """A class stands out in some column and has a direction of its own, where a slice lies between two."""
    both = np.hstack([levels, -levels])
    is_highest = both == stack.most(both, axis=0)[stack.owners]
    runners_up = stack.most(np.where(is_highest, -np.inf, both), axis=0)[stack.owners]
    leads = np.where(is_highest & np.isfinite(runners_up), both - runners_up, 0)
    signatures = np.log(leads.max(axis=1) + 0.1)
    ways = levels[nearest] - levels[:, None]
    ways /= np.sqrt(np.square(ways).sum(axis=2, keepdims=True)) + TINY
    offsets = levels - stack.mean(levels.T).T[stack.owners]
    spans = [part.T @ part for part in stack.split(offsets)]
    n_directions = np.trace(spans, axis1=1, axis2=2) ** 2 / (np.square(spans).sum(axis=(1, 2)) + TINY)
    return {
        "signature": stack.least(signatures),
        "mean_signature": stack.mean(signatures),
        "broad_signature": stack.least(np.log(2 * np.square(leads).mean(axis=1) + 0.01)),
        "no_middle": np.where(
            stack.ks > 2, stack.least((ways @ ways.swapaxes(1, 2)).min(axis=(1, 2))), np.nan
        ),
        "directions": np.where(
            stack.ks > 2, n_directions / np.minimum(stack.ks - 1, levels.shape[1]), np.nan
        ),
    }
