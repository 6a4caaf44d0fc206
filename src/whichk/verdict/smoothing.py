"""What a table's way of recording adds to its shape, taken out before the evidence is weighed.

Rounding makes a grid, a floor or a cap a pile, and a category layers. None of these is a cluster.
"""

from typing import Any

import numpy as np

from whichk.data.columns.discrete import step_of_shares
from whichk.data.columns.space import Space
from whichk.engines.threads import Workers
from whichk.fitting.neighbours import neighbours, normalised
from whichk.fitting.sample import Sample

SMOOTHED_COLUMNS = 64  # in more, rows lie further apart than any grid's step
PILED_COLUMNS = 8  # in more, few rows share the same floors and caps
JUDGED_ROWS = 4000
HOLLOW_ROWS = 200  # fewer cannot show the shape
FEW_ROWS, FEW_VALUES = 12, 20
LEAST_PILE, LONGEST_TAIL = 0.02, 3  # a share of the rows; standard deviations
VOTERS, ELECTORATE = 20, 1000


def smoothed(sample: Sample, space: Space, exact: Any, rng: np.random.Generator) -> Any:
    """The sample in `space`, as the evidence should see it. That is `exact` if nothing needs smoothing."""
    if not isinstance(exact, np.ndarray):
        return exact
    points, values = exact, sample.values
    is_plain = np.ones(values.shape[1], bool)
    is_plain[[*space.muted, *(j for column in space.coded for j in column)]] = False
    if is_plain.sum() <= SMOOTHED_COLUMNS and is_plain.any():
        plain = np.flatnonzero(is_plain)
        ordered = np.sort(np.ascontiguousarray(values[:: len(values) // JUDGED_ROWS + 1].T[plain]))
        tied = (ordered[:, 1:] == ordered[:, :-1]).mean(axis=1) > LEAST_PILE if len(values) > 1 else []
        if np.any(tied):
            moved = _unrounded(values, plain, ordered, rng)
            points = exact if moved is values else space.apply(moved)
        if len(plain) <= PILED_COLUMNS and not space.cosine and not space.places:
            for j in plain[tied]:
                points = _unpiled(points, exact[:, j], j, rng)
            for j in plain[_is_hollow(ordered)]:
                points = _evened(points, j)
    if space.coded:
        points = _as_others_tell(points, space, rng)
    return np.delete(points, space.muted, axis=1) if space.muted else points


def fingerprints(values: Any, rng: np.random.Generator) -> np.ndarray:
    """A number that equal rows share. Not by a matrix product, whose rounding depends on a row's place."""
    return (values * rng.random(values.shape[1])).sum(axis=1)


def _unrounded(
    values: np.ndarray, columns: np.ndarray, ordered: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Rounded values spread over their rounding step. `ordered` has a sorted row for each of `columns`."""
    rises = np.sort(np.diff(ordered))
    ties, n_rises = (rises == 0).sum(axis=1), (rises > 0).sum(axis=1)
    rounded = np.flatnonzero((ties > 0.1 * rises.shape[1]) & (n_rises > 0))
    if not len(rounded):
        return values
    steps, usual = (rises[rounded, ties[rounded] + n_rises[rounded] // part] for part in (10, 2))
    is_few = n_rises[rounded] < FEW_VALUES
    steps = steps * ((steps > 0.4 * usual) | is_few)  # ties off any grid are copies, or a pile
    uneven = np.array([step_of_shares(ordered[j]) for j in rounded])
    if not (steps := np.where(uneven > 0, uneven, steps)).any():
        return values
    draws = rng.random((len(values), len(rounded))) - 0.5
    draws[:, uneven > 0] = 0.7 * rng.normal(size=(len(values), np.count_nonzero(uneven)))
    if len(rounded) == len(columns) > 1:  # else the rows would not repeat by rounding
        _, first, copies = np.unique(fingerprints(values[:, columns], rng), True, True)
        # A few rows, repeated, that leave most of their grid empty are points rather than rounded values.
        if len(first) <= FEW_ROWS and np.log(2 * len(first)) <= np.log(n_rises + 1).sum() + 1e-9:
            steps = steps / 10
        elif 2 * len(first) <= len(values) and _are_copies(values[first][:, columns], np.bincount(copies)):
            draws = draws[first[copies]]
    values = values.astype(np.float64)
    values[:, columns[rounded]] += steps * draws
    return values


def _are_copies(rows: np.ndarray, repeats: np.ndarray) -> bool:
    """Whether these rows repeat for another reason than rounding, which would also fill the cells beside."""
    ranks = np.column_stack([np.unique(column, return_inverse=True)[1] for column in rows.T])
    finest = ranks.max(axis=0).argmax()
    order = np.lexsort((ranks[:, finest], *np.delete(ranks, finest, axis=1).T))
    is_beside = np.abs(np.diff(ranks[order], axis=0)).sum(axis=1) == 1
    has_neighbour = np.r_[is_beside, False] | np.r_[False, is_beside]
    return len(rows) > 2 * FEW_ROWS and np.average(has_neighbour, weights=repeats[order]) < 0.1


def _unpiled(points: np.ndarray, column: np.ndarray, j: int, rng: np.random.Generator) -> np.ndarray:
    """The rows at a column's floor or cap, spread into the tail that was cut off."""
    for side, cells in ((1, column), (-1, -column)):
        piled = cells == cells.min()
        rest = np.sort(cells[~piled]) - cells.min()
        if piled.mean() < LEAST_PILE or len(np.unique(rest)) < FEW_VALUES:
            continue
        near = len(rest) // 10
        edge = np.searchsorted(rest, rest[near], side="right") / rest[near]  # rows for each unit of length
        middle = len(rest) / 2 / max(rest[3 * len(rest) // 4] - rest[len(rest) // 4], 1e-300)
        # A pile that the other rows do not run into is a group of its own.
        if edge < 0.4 * middle or rest[near // 4] > 0.6 * rest[near] + (rest[0] == rest[near // 4]) * rest[0]:
            continue
        if (length := min(2 * piled.sum() / edge, LONGEST_TAIL * cells.std())) > 4 * rest[0]:
            points = points.astype(np.float64)
            points[piled, j] -= side * length * (1 - np.sqrt(rng.random(piled.sum())))
    return points


def _is_hollow(ordered: np.ndarray) -> np.ndarray:
    """Whether each sorted row's density rises all the way to both of its limits, from a well-filled middle.

    Shares and angles pile up so. Real groups peak inside the range, or leave little between them.
    """
    hollow = np.zeros(len(ordered), bool)
    for j, cells in enumerate(ordered if ordered.shape[1] >= HOLLOW_ROWS else ()):
        edges = np.searchsorted(cells, np.linspace(cells[0], cells[-1], 61)[1:-1])
        counts = np.diff(edges, prepend=0, append=len(cells))
        inner = counts[3:-3].reshape(-1, 3).mean(axis=1)
        hollow[j] = min(counts[0], counts[-1]) > 1.5 * inner.max() and inner.min() > 0.2 * counts.mean()
    return hollow


def _evened(points: np.ndarray, j: int) -> np.ndarray:
    """Column j spread evenly between its limits, in the same order."""
    points = points.astype(np.float64)
    points[points[:, j].argsort(kind="stable"), j] = np.linspace(
        points[:, j].min(), points[:, j].max(), len(points)
    )
    return points


def _as_others_tell(points: np.ndarray, space: Space, rng: np.random.Generator) -> np.ndarray:
    """Each coded column replaced by its mean among the rows that are most alike in the other columns.

    So it parts rows only where those columns part them too. Noise hides the means' own unevenness.
    """
    told, voters = points.astype(np.float64), rng.permutation(len(points))[:ELECTORATE]
    count = int(np.clip(len(voters) // 12, 1, VOTERS))
    for column in map(list, space.coded):
        others = normalised(np.delete(points, column, axis=1))
        nearest = voters[neighbours(others, others[voters], count, Workers(1))[0]]
        means = np.column_stack([points[nearest, j].mean(axis=1) for j in column])
        misses = np.sqrt(np.square(points[:, column] - means).mean(axis=0))
        noise = np.hypot(0.4 * misses, 0.05 * points[:, column].std(axis=0))
        told[:, column] = means + noise * rng.normal(size=means.shape)
    return told
