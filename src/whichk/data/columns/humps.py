"""What a column's values say about groups: its humps, its range, and whether it goes along with another."""

import numpy as np

PROFILE_ROWS = 4000
PROFILE_CELLS = 2**23
FEWEST_ROWS, FEWEST_VALUES = 40, 12
MOST_COMPARED = 1024  # columns, up to which each is compared with every other
FALSE_ALARMS = 0.1  # how often a table of unrelated columns shows a related pair


def some_rows(values: np.ndarray) -> np.ndarray:
    """Evenly spread rows, fewer where they are wide."""
    return values[:: len(values) // int(np.clip(PROFILE_CELLS // values.shape[1], 400, PROFILE_ROWS)) + 1]


def tamed(values: np.ndarray) -> np.ndarray:
    """Wild cells pulled in: one typing error would otherwise set its column's scale."""
    some = np.sort(values[:: len(values) // PROFILE_ROWS + 1], axis=0)
    edge = -(-len(some) // 50) if len(some) >= 10 else 0
    low, high = some[edge], some[-1 - edge]
    reach = np.where(high > low, high - low, np.inf)
    return values.clip(low - reach, high + reach)


def extent(values: np.ndarray) -> np.ndarray:
    """Each column's range, but for its most extreme cells, in standard deviations."""
    ordered = np.sort(tamed(values), axis=0)
    edge, spreads = len(ordered) // 300, ordered.std(axis=0, dtype=np.float64)
    return np.maximum((ordered[-1 - edge] - ordered[edge]) / np.where(spreads > 0, spreads, 1), 2)


def inner_share(values: np.ndarray) -> np.ndarray:
    """Each column's spread within its own humps, over its whole spread. 1 for one hump, or few values."""
    ordered = np.sort(values, axis=0).astype(np.float64)
    n, shares = len(ordered), np.ones(ordered.shape[1])
    if n < FEWEST_ROWS:
        return shares
    window, rises = max(5, int(np.sqrt(n) / 2)), np.diff(ordered, axis=0)
    steps, ratio = rises.min(axis=0, where=rises > 0, initial=np.inf), 4 + 50 / window
    spans, n_rises = ordered[window:] - ordered[:-window], (rises > 0).sum(axis=0)
    # Ties are fine on a full grid. Elsewhere they are heaps at round numbers, and no humps.
    is_grid = ((rises > 0) & (rises < 1.5 * steps)).sum(axis=0) > 0.7 * n_rises
    is_smooth = (n_rises >= FEWEST_VALUES) & (is_grid | (spans.min(axis=0) > 0))
    is_smooth &= (ordered[n // 4 :] > ordered[: -(n // 4)]).all(axis=0)
    spans = np.maximum(spans, steps)
    densest = np.maximum(np.minimum.accumulate(spans), np.minimum.accumulate(spans[::-1])[::-1])
    is_valley = (spans > ratio * densest) & is_smooth
    for j in np.flatnonzero(is_valley.any(axis=0)):
        column, places = ordered[:, j], np.flatnonzero(is_valley[:, j])
        # A long, flat valley is one, unless a hump rises inside it.
        tightest = np.minimum.reduceat(spans[:, j], places)[:-1]
        runs = np.split(
            places,
            np.flatnonzero(2.5 * tightest < np.minimum(spans[places[:-1], j], spans[places[1:], j])) + 1,
        )
        cuts = [run[0] + rises[run[0] : run[-1] + window, j].argmax() + 1 for run in runs]
        inner = sum(np.abs(hump - hump.mean()).sum() for hump in np.split(column, np.unique(cuts)))
        shares[j] = max(inner / np.abs(column - column.mean()).sum(), 1e-6)
    return shares


def related(values: np.ndarray) -> np.ndarray:
    """Whether each column goes along with another by more than chance, as those that share groups do."""
    n, d = values.shape
    if n < FEWEST_ROWS:
        return np.ones(d, bool)
    z = tamed(values).astype(np.float64)
    z -= z.mean(axis=0)
    z = (z / np.maximum(z.std(axis=0), 1e-300)).clip(-2.5, 2.5)
    correlations = np.abs(z.T @ z) / n
    np.fill_diagonal(correlations, 0)
    return correlations.max(axis=0) > np.sqrt(2 * np.log(d * d / FALSE_ALARMS / 8) / n)
