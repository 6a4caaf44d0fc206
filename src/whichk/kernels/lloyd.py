"""Lloyd's iteration, and the walk that lets fits at neighbouring k improve each other.

The state outlives one fit. Only centres that moved are measured again and only rows that changed cluster
touch the sums, so a fit that differs from the last in one region costs little more than that region.
"""

from typing import NamedTuple

import numpy as np

from whichk.kernels.jit import REORDER, kernel
from whichk.kernels.simd import LANES, differ, fma, if_less, load, lowest_bit, splat, store, total
from whichk.kernels.tiles import TILE, aligned, closest, measure

CANDIDATES = 8
MAX_ITERATIONS = 300
OVERSHOOT = 1.8  # centres creep in one direction for many iterations; a longer step about halves their number


class Points(NamedTuple):
    rows: np.ndarray  # (n, d)
    tiles: np.ndarray
    weights: np.ndarray  # positive for each row, then 0 to the end of the last tile


class State(NamedTuple):
    centers: np.ndarray  # (capacity + CANDIDATES, d); the last rows hold the candidates for a new centre
    measured: np.ndarray  # the centres for which `distances` holds
    distances: np.ndarray  # (tiles, capacity, TILE)
    labels: np.ndarray  # as floats, to compare them in vectors
    nearest: np.ndarray  # each row's squared distance to its centre
    tile_cost: np.ndarray  # each tile's weighted sum of `nearest`
    sums: np.ndarray
    mass: np.ndarray
    members: np.ndarray
    changed: np.ndarray
    which: np.ndarray
    scratch: np.ndarray
    savings: np.ndarray


class Best(NamedTuple):
    """The best fit so far at each k. The centres for k start at row k(k-1)/2."""

    wcss: np.ndarray  # (capacity + 1,), indexed by k; infinite where there is no fit
    centers: np.ndarray
    mass: np.ndarray


def new_state(points: Points, capacity: int) -> State:
    (n_tiles, d, _), dtype = points.tiles.shape, points.tiles.dtype
    slots = capacity + CANDIDATES
    floats = aligned((n_tiles * (capacity + 2) + slots, TILE), dtype)
    floats[:n_tiles] = -1
    return State(
        centers=np.zeros((slots, d), dtype),
        measured=np.full((capacity, d), np.nan, dtype),
        distances=floats[2 * n_tiles : -slots].reshape(n_tiles, capacity, TILE),
        labels=floats[:n_tiles].ravel(),
        nearest=floats[n_tiles : 2 * n_tiles].ravel(),
        tile_cost=np.zeros(n_tiles),
        sums=np.zeros((capacity, d)),
        mass=np.zeros(capacity),
        members=np.zeros(capacity, np.int64),
        changed=np.zeros(capacity, np.bool_),
        which=np.zeros(slots, np.int64),
        scratch=floats[-slots:].reshape(1, slots, TILE),
        savings=np.zeros(CANDIDATES),
    )


@kernel(inner=True)
def _assign(points: Points, state: State, k: int) -> float:
    """Give each row to its nearest centre, update the sums, and return the weighted cost."""
    rows, tiles, weights = points
    centers, measured, distances, labels, nearest, tile_cost, sums, mass, members, changed, which = state[:11]
    n, d = rows.shape
    moved = 0
    for c in range(k):
        differs = False
        for j in range(d):
            differs |= centers[c, j] != measured[c, j]
            measured[c, j] = centers[c, j]
        which[moved] = c
        moved += differs
        changed[c] = False
    cost = 0.0
    for t in range(len(tiles)):
        base, first = t * distances.shape[1] * TILE, t * TILE
        measure(tiles, t, centers, which, moved, distances, base)
        best0, best1, winner0, winner1 = closest(distances, base, k)
        store(nearest, first, best0)
        store(nearest, first + LANES, best1)
        tile_cost[t] = total(fma(best0, load(weights, first), best1 * load(weights, first + LANES)))
        cost += tile_cost[t]
        movers = differ(winner0, load(labels, first)) | differ(winner1, load(labels, first + LANES)) << LANES
        if not movers:
            continue
        store(state.scratch, 0, winner0)
        store(state.scratch, LANES, winner1)
        while movers:
            lane = lowest_bit(movers)
            movers &= movers - 1
            i = np.uint64(first + lane)
            old, new = int(labels[i]), np.uint64(state.scratch[0, 0, lane])
            labels[i] = new
            if first + lane < n:
                weight = np.float64(weights[i])
                for j in range(d):
                    sums[new, j] += weight * rows[i, j]
                mass[new] += weight
                members[new] += 1
                changed[new] = True
                if old >= 0:
                    for j in range(d):
                        sums[old, j] -= weight * rows[i, j]
                    mass[old] -= weight
                    members[old] -= 1
                    changed[old] = True
    return cost


@kernel(inner=True)
def _draw_row(points: Points, state: State, cost: float, draw: float) -> int:
    """A row, with probability in proportion to its share of the cost."""
    left, t = draw * cost, 0
    while t < len(state.tile_cost) - 1 and left >= state.tile_cost[t]:
        left -= state.tile_cost[t]
        t += 1
    row = t * TILE
    while row < min(len(points.rows), (t + 1) * TILE) - 1:
        left -= points.weights[row] * state.nearest[row]
        if left < 0:
            break
        row += 1
    return row


@kernel(inner=True, fastmath=REORDER)
def _lloyd(points: Points, state: State, k: int, tolerance: float, rival: float, halt: np.ndarray) -> float:
    """Iterate until the gain is at most `tolerance` of the WCSS, or `rival` is out of reach.

    Leaves the centres at their clusters' means and returns the WCSS, or infinity if a cluster stays empty.
    """
    centers, sums, mass = state.centers, state.sums, state.mass
    d = centers.shape[1]
    wcss, refills = np.inf, 0
    for iteration in range(MAX_ITERATIONS):
        cost = _assign(points, state, k)
        gain, empty = 0.0, -1
        for c in range(k):
            if not state.members[c]:
                empty = c
                continue
            shift, share = 0.0, 1 / mass[c]
            for j in range(d):
                step = sums[c, j] * share - centers[c, j]
                shift += step * step
            gain += mass[c] * shift
        if empty >= 0:
            refills += 1
            if cost <= 0 or refills > k or halt[0]:
                return np.inf
            row = _draw_row(points, state, cost, np.float64(0.5))
            for j in range(d):
                centers[empty, j] = points.rows[row, j]
            wcss = np.inf
            continue
        progress, wcss = wcss - (cost - gain), max(cost - gain, 0.0)
        hopeless = iteration > 2 and wcss - 30 * abs(progress) > rival
        finished = abs(progress) <= tolerance * wcss or hopeless or halt[0] or iteration == MAX_ITERATIONS - 1
        for c in range(k):
            creeping = state.changed[c] and iteration > 1 and progress > 0 and not finished
            reach, share = OVERSHOOT if creeping else 1.0, 1 / mass[c]
            for j in range(d):
                mean = sums[c, j] * share
                centers[c, j] = mean + (reach - 1) * (mean - centers[c, j])
        if finished:
            break
    return wcss


@kernel(inner=True)
def _add_center(points: Points, state: State, k: int, draws: np.ndarray) -> None:
    """Set centre k to the candidate that saves most, given the first k.

    Half the candidates are rows. In many dimensions a row attracts only itself, so the others lie a short
    way from a centre towards a row, where they split that cluster in two.
    """
    rows, tiles, weights = points
    centers, scratch, savings = state.centers, state.scratch, state.savings
    d, first = rows.shape[1], len(centers) - CANDIDATES
    cost = _assign(points, state, k)
    for m in range(CANDIDATES):
        row = _draw_row(points, state, cost, draws[m])
        own = int(state.labels[row])
        reach = 1.0 if m % 2 else min(1.0, 2 / np.sqrt(d))
        for j in range(d):
            centers[first + m, j] = rows[row, j] + (1 - reach) * (centers[own, j] - rows[row, j])
        state.which[m] = first + m
        savings[m] = 0
    zero = splat(tiles, 0)
    for t in range(len(tiles)):
        measure(tiles, t, centers, state.which, np.int64(CANDIDATES), scratch, np.int64(0))
        for m in range(CANDIDATES):
            saved = zero
            for half in range(0, TILE, LANES):
                gain = load(state.nearest, t * TILE + half) - load(scratch, (first + m) * TILE + half)
                saved = fma(if_less(zero, gain, gain, zero), load(weights, t * TILE + half), saved)
            savings[m] += total(saved)
    best = 0
    for m in range(CANDIDATES):
        best = m if savings[m] > savings[best] else best
    for j in range(d):
        centers[k, j] = centers[first + best, j]


@kernel(inner=True, fastmath=REORDER)
def _merge_pair(centers: np.ndarray, mass: np.ndarray, k: int, draw: float) -> None:
    """Join the two of k centres whose union adds least to the WCSS (Ward), give or take some noise."""
    least, keep, drop = np.inf, 0, 1
    for a in range(k):
        for b in range(a + 1, k):
            cost = 0.0
            for j in range(centers.shape[1]):
                cost += (centers[a, j] - centers[b, j]) ** 2
            draw = draw * 61.8034 + 0.618034
            draw -= int(draw)
            cost *= (3 + draw) * mass[a] * mass[b] / (mass[a] + mass[b])
            if cost < least:
                least, keep, drop = cost, a, b
    share = mass[drop] / (mass[keep] + mass[drop])
    for j in range(centers.shape[1]):
        centers[keep, j] += share * (centers[drop, j] - centers[keep, j])
        centers[drop, j] = centers[k - 1, j]


@kernel()
def walk(
    points: Points,
    state: State,
    starts: Best,
    best: Best,
    steps: np.ndarray,
    draws: np.ndarray,
    tolerance: float,
    halt: np.ndarray,
) -> None:
    """For each step (source, k), fit k clusters from the centres `starts` has at source = k - 1, k or k + 1.

    A fit that beats `best` at its k replaces it. `starts` may be `best` itself.
    """
    d = points.rows.shape[1]
    for s in range(len(steps)):
        source, k = steps[s, 0], steps[s, 1]
        if halt[0] or starts.wcss[source] == np.inf:
            continue
        first = source * (source - 1) // 2
        for c in range(source):
            for j in range(d):
                state.centers[c, j] = starts.centers[first + c, j]
        if source < k:
            _add_center(points, state, source, draws[s])
        elif source > k:
            _merge_pair(state.centers, starts.mass[first:], source, draws[s, 0])
        wcss = _lloyd(points, state, k, tolerance, best.wcss[k], halt)
        if wcss < best.wcss[k]:
            best.wcss[k] = wcss
            first = k * (k - 1) // 2
            for c in range(k):
                best.mass[first + c] = state.mass[c]
                for j in range(d):
                    best.centers[first + c, j] = state.centers[c, j]


@kernel()
def scatter_seeds(points: Points, state: State, draws: np.ndarray) -> None:
    """k-means++ seeds, one for each draw. Leaves each row's seed and squared distance in the state."""
    rows, tiles, weights = points
    nearest, labels, scratch = state.nearest, state.labels, state.scratch
    row = int(draws[0] * len(rows))
    for seed in range(len(draws)):
        for j in range(rows.shape[1]):
            state.centers[0, j] = rows[row, j]
        cost = 0.0
        for t in range(len(tiles)):
            measure(tiles, t, state.centers, state.which, np.int64(1), scratch, np.int64(0))
            weighted = splat(tiles, 0)
            for half in range(0, TILE, LANES):
                at = t * TILE + half
                new = load(scratch, half)
                old = load(nearest, at) if seed else splat(tiles, np.inf)
                store(labels, at, if_less(new, old, splat(tiles, seed), load(labels, at)))
                store(nearest, at, if_less(new, old, new, old))
                weighted = fma(load(nearest, at), load(weights, at), weighted)
            state.tile_cost[t] = total(weighted)
            cost += state.tile_cost[t]
        row = _draw_row(points, state, cost, draws[(seed + 1) % len(draws)])
