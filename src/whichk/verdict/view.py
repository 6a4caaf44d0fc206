"""The sample as it looks in one space, and what takes all of its rows to see: tiny groups, and very many."""

from functools import partial

import numpy as np

from whichk.data.columns.space import Space, unit_length
from whichk.engines.threads import Workers
from whichk.fitting.neighbours import components, neighbours, normalised
from whichk.fitting.reduce import placed_points, principal_scores
from whichk.fitting.sample import Sample
from whichk.verdict.smoothing import fingerprints, smoothed

MIN_COLUMNS, MAX_COLUMNS = 12, 64
ROWS_PER_AXIS = 6  # on more axes, few rows would keep only their noise
MIN_GROUP_ROWS = 6
LOPSIDED = 0.98
MAX_REMOTE_ROWS, LANDMARK_SETS, LANDMARKS = 512, 6, 24
PROBES, FEWEST_PROBED = 48, 12  # rows whose surroundings are looked at; groups from which a count is given
RANK_STEP, JUMP = 1.25, 3.5  # from one rank to the next, distances grow so much faster at a group's edge


class View:
    """`rows` are the sample's rows without copies, and `weights` theirs with the copies' added."""

    def __init__(self, space: Space, sample: Sample, seed: int, workers: Workers) -> None:
        self.space, self._sample, self._seed = space, sample, seed
        rng, n_columns = np.random.default_rng([seed, 7]), space.apply(sample.values[:1]).shape[1]
        self.is_wide = is_wide = n_columns > min(MAX_COLUMNS, max(len(sample) - 1, MIN_COLUMNS))
        if is_wide or not isinstance(sample.values, np.ndarray):
            self._exact = placed_points(sample.values, space, np.random.default_rng([seed, 4]), workers)
            smooth, self._is_fixed = self._exact, True
        else:
            self._exact = space.apply(sample.values)
            smooth = smoothed(sample, space, self._exact, rng)
            self._is_fixed = smooth is self._exact
        self.is_reduced = self._exact.shape[1] < n_columns
        # Copies of a measurement add weight, but would otherwise pass for a tight group.
        _, rows, copies = np.unique(fingerprints(smooth, rng), return_index=True, return_inverse=True)
        order = rng.permutation(len(rows))  # sorted rows are the neighbour search's worst case
        self.rows, self.weights = rows[order], np.bincount(copies, sample.weights)[order]
        self.n_distinct = len(rows if self._is_fixed else np.unique(fingerprints(sample.values, rng)))
        self._points = normalised(smooth[self.rows])
        if is_wide:
            width = int(np.clip(len(rows) // ROWS_PER_AXIS, MIN_COLUMNS, MAX_COLUMNS))
            scores = principal_scores(self._points, width, rng)
            # Short texts differ more in their distance from the mean than in their topic's direction.
            self._points = normalised(unit_length(scores) if space.cosine else scores)
        self.small_groups, self.probed_count = workers.each(
            partial(_small_groups, self._points, workers), partial(_probed_count, self._points)
        )

    @property
    def exact_points(self) -> np.ndarray:
        """The whole sample in this space, without the smoothing that serves the evidence alone."""
        return np.ascontiguousarray(self._exact, np.float64)

    @property
    def is_lopsided(self) -> bool:
        """Whether the unit of one column leaves the others no say."""
        variances = self._points.var(axis=0)
        return (
            self.space.name == "none" and len(variances) > 1 and variances.max() > LOPSIDED * variances.sum()
        )

    @property
    def plain_points(self) -> np.ndarray:
        """`rows` without smoothing; on their leading axes if they are wide."""
        return self._points if self._is_fixed else normalised(self._exact[self.rows])

    def points(self, places: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """`rows[places]`, smoothed afresh, centred and in float32; on their leading axes if they are wide."""
        if self._is_fixed:
            return self._points[places]
        rows = self.rows[places]
        some = self._sample.take(rows, np.ones(len(rows)))
        return normalised(smoothed(some, self.space, self._exact[rows], rng))

    def some_columns(self, places: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """`rows[places]` of a wide table, in as many of its columns as a narrow one may have."""
        usable = np.setdiff1d(np.arange(self._exact.shape[1]), self.space.muted)
        columns = np.arange(self._exact.shape[1]) if self.is_reduced else rng.permutation(usable)
        return self._exact[np.ix_(self.rows[places], columns[:MAX_COLUMNS])]


def _probed_count(points: np.ndarray) -> float:
    """About how many groups there are, if most rows see a void beyond their first few neighbours; else 0."""
    n = len(points)
    if (last := n // FEWEST_PROBED) < 2 * MIN_GROUP_ROWS:
        return 0.0
    probes = points[:PROBES]
    squares = np.einsum("ij,ij->i", points, points) - 2 * probes @ points.T
    squares = np.sort(np.partition(squares, last)[:, : last + 1]) + np.square(probes).sum(axis=1)[:, None]
    ranks = np.arange(MIN_GROUP_ROWS - 1, int((last - 1) / RANK_STEP))
    logs = np.log(np.maximum(squares, 1e-9))
    growth = logs[:, (RANK_STEP * ranks).astype(int) + 1] - logs[:, ranks]
    has_void = growth.max(axis=1) > np.maximum(JUMP * np.median(growth[:, ranks < 200], axis=1), 0.15)
    if has_void.mean() < 0.6:
        return 0.0
    sizes = (ranks[growth.argmax(axis=1)] + 1) * (1 + RANK_STEP) / 2
    sizes = np.maximum(sizes, np.median(sizes[has_void]) / 4)  # a few chance voids would count for dozens
    return float(n * np.mean(has_void / sizes))


def _remoteness(points: np.ndarray) -> np.ndarray:
    """Each row's squared distance to the nearest of a few others, summed over several sets of those."""
    squares, total = np.einsum("ij,ij->i", points, points), np.zeros(len(points))
    for marks in np.arange(LANDMARK_SETS * LANDMARKS).reshape(LANDMARK_SETS, -1) % len(points):
        products = (-2 * points[marks]) @ points.T
        products += squares[marks, None]
        total += squares + products.min(axis=0)
    return total


def _small_groups(points: np.ndarray, workers: Workers) -> np.ndarray:
    """A number for each tight, isolated group of under a few percent of the shuffled rows; -1 for others."""
    n, groups = len(points), np.full(len(points), -1)
    if (n_remote := min(n // 12, MAX_REMOTE_ROWS)) < MIN_GROUP_ROWS:
        return groups
    remote = np.argpartition(_remoteness(points), -n_remote)[-n_remote:]
    index, distances = neighbours(points[remote], points, MIN_GROUP_ROWS, workers)
    closed = np.zeros(n, bool)
    closed[remote] = True
    while (closed[remote] != (still := closed[remote] & closed[index].all(axis=1))).any():
        closed[remote] = still
    if not still.any():
        return groups
    members, inside, apart = remote[still], distances[still, -1], 1 + 3 / np.sqrt(points.shape[1])
    # In few columns a tail falls into such closed pieces by chance, so those that lie close count as one.
    near, spans = neighbours(points[members], points[members], min(len(members), 4 * MIN_GROUP_ROWS), workers)
    first, place = np.nonzero(spans <= apart * np.maximum(inside[:, None], inside[near]))
    found = components(len(members), first, near[first, place])
    outside = neighbours(points[members], points[~closed], 1, workers)[1][:, 0]
    for group in np.unique(found):
        own = found == group
        is_isolated = np.median(outside[own]) > apart * np.median(inside[own])
        # A trail of wild rows is isolated too, but longer than the void around it.
        if is_isolated and outside[own].min() ** 2 > points[members[own]].var(axis=0, dtype=np.float64).sum():
            groups[members[own]] = group
    return groups
