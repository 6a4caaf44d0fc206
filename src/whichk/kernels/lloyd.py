"""Lloyd's iteration, and the walk that lets fits at neighbouring k improve each other.

The state outlives one fit. Only centres that moved are measured again and only rows that changed cluster
touch the sums, so a fit that differs from the last in one region costs little more than that region.
"""

from typing import NamedTuple

import numpy as np

from whichk.kernels.jit import REORDER, kernel
from whichk.kernels.merge import merge_centers
from whichk.kernels.simd import LANES, differ, fma, if_less, load, lowest_bit, splat, store, total
from whichk.kernels.tiles import TILE, Index, aligned, closest, measure

CANDIDATES = 8
MAX_ITERATIONS = 300
FEW_MOVED = 24  # with under one centre in so many on the move, many tiles have no row of theirs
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
    owners: np.ndarray  # `labels` and `nearest` while centres are being added, which leaves the sums alone
    owed: np.ndarray
    merging: np.ndarray  # (3, capacity): each centre's mass, its cheapest partner and their union's cost


class Best(NamedTuple):
    """The best fit so far at each of some k."""

    wcss: np.ndarray  # (capacity + 1,), indexed by k; infinite where there is no fit
    first: np.ndarray  # likewise: the row at which the centres for k start; -1 where there is no room
    centers: np.ndarray
    mass: np.ndarray


def new_state(points: Points, capacity: int) -> State:
    (n_tiles, d, _), dtype = points.tiles.shape, points.tiles.dtype
    slots = capacity + CANDIDATES
    floats = aligned((n_tiles * (capacity + 4) + slots, TILE), dtype)
    floats[:n_tiles] = -1
    return State(
        centers=np.zeros((slots, d), dtype),
        measured=np.full((capacity, d), np.nan, dtype),
        distances=floats[4 * n_tiles : -slots].reshape(n_tiles, capacity, TILE),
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
        owners=floats[2 * n_tiles : 3 * n_tiles].ravel(),
        owed=floats[3 * n_tiles : 4 * n_tiles].ravel(),
        merging=np.zeros((3, capacity)),
    )


@kernel(inner=True)
def _stayed(labels: np.ndarray, first: int, which: np.ndarray, moved: Index, k: int) -> bool:
    """Whether the centres of a tile's rows are all still there, so that only one that moved can win a row."""
    last, same = splat(labels, k - 1), 0
    for half in range(first, first + TILE, LANES):
        own = load(labels, half)
        same |= differ(if_less(last, own, last, own), own)
        for m in range(moved):
            same |= differ(own, splat(labels, which[m])) ^ (2**LANES - 1)
    return not same


@kernel(inner=True)
def _assign(points: Points, state: State, k: int) -> float:
    """Give each row to its nearest centre, update the sums, and return the weighted cost."""
    rows, tiles, weights = points
    centers, measured, distances, labels, nearest, tile_cost, sums, mass, members, changed, which = state[:11]
    n, d = rows.shape
    moved = np.int64(0)  # a literal 0 would compile what follows twice
    for c in range(k):
        differs = False
        for j in range(d):
            differs |= centers[c, j] != measured[c, j]
            measured[c, j] = centers[c, j]
        which[moved] = c
        moved += differs
        changed[c] = False
    for c in range(k, len(measured)):  # no row has been compared with these since
        measured[c, 0] = np.nan
    cost = 0.0
    for t in range(len(tiles)):
        base, first = t * distances.shape[1] * TILE, t * TILE
        measure(tiles, t, centers, which, moved, distances, base)
        if FEW_MOVED * (moved + 1) < k and _stayed(labels, first, which, moved, k):
            best0, best1 = load(nearest, first), load(nearest, first + LANES)
            winner0, winner1 = load(labels, first), load(labels, first + LANES)
            for m in range(moved):
                at, number = base + which[m] * TILE, splat(tiles, which[m])
                next0, next1 = load(distances, at), load(distances, at + LANES)
                winner0, best0 = if_less(next0, best0, number, winner0), if_less(next0, best0, next0, best0)
                winner1, best1 = if_less(next1, best1, number, winner1), if_less(next1, best1, next1, best1)
        else:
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
def _draw_row(points: Points, state: State, squares: np.ndarray, cost: float, draw: float) -> int:
    """A row, with probability in proportion to its share of the cost."""
    left, t = draw * cost, 0
    while t < len(state.tile_cost) - 1 and left >= state.tile_cost[t]:
        left -= state.tile_cost[t]
        t += 1
    row = t * TILE
    while row < min(len(points.rows), (t + 1) * TILE) - 1:
        left -= points.weights[row] * squares[row]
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
            row = _draw_row(points, state, state.nearest, cost, np.float64(0.5))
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
def _offer(points: Points, state: State, slot: Index, number: int) -> float:
    """Let the centre in `slot` take, as `number`, the rows that are nearer to it. Returns the cost."""
    _, tiles, weights = points
    state.which[0], cost = slot, 0.0
    for t in range(len(tiles)):
        measure(tiles, t, state.centers, state.which, np.int64(1), state.scratch, np.int64(0))
        weighted = splat(tiles, 0)
        for half in range(0, TILE, LANES):
            at = t * TILE + half
            new, old = load(state.scratch, slot * TILE + half), load(state.owed, at)
            store(state.owners, at, if_less(new, old, splat(tiles, number), load(state.owners, at)))
            store(state.owed, at, if_less(new, old, new, old))
            weighted = fma(load(state.owed, at), load(weights, at), weighted)
        state.tile_cost[t] = total(weighted)
        cost += state.tile_cost[t]
    return cost


@kernel(inner=True)
def _add_centers(points: Points, state: State, k: int, draws: np.ndarray) -> None:
    """After the first k centres, add one for each row of `draws`: the candidate that saves most.

    Half the candidates are rows. In many dimensions a row attracts only itself, so the others lie a short
    way from a centre towards a row, where they split that cluster in two.
    """
    rows, tiles, weights = points
    centers, scratch, savings, owed = state.centers, state.scratch, state.savings, state.owed
    d, first, zero = rows.shape[1], len(centers) - CANDIDATES, splat(tiles, 0)
    cost = _assign(points, state, k)
    for at in range(0, len(owed), LANES):
        store(state.owners, at, load(state.labels, at))
        store(owed, at, load(state.nearest, at))
    for new in range(k, k + len(draws)):
        if new > k:
            cost = _offer(points, state, new - 1, new - 1)
        for m in range(CANDIDATES):
            row = _draw_row(points, state, owed, cost, draws[new - k, m])
            own = int(state.owners[row])
            reach = 1.0 if m % 2 else min(1.0, 2 / np.sqrt(d))
            for j in range(d):
                centers[first + m, j] = rows[row, j] + (1 - reach) * (centers[own, j] - rows[row, j])
            state.which[m] = first + m
            savings[m] = 0
        for t in range(len(tiles)):
            measure(tiles, t, centers, state.which, np.int64(CANDIDATES), scratch, np.int64(0))
            for m in range(CANDIDATES):
                saved = zero
                for half in range(0, TILE, LANES):
                    gain = load(owed, t * TILE + half) - load(scratch, (first + m) * TILE + half)
                    saved = fma(if_less(zero, gain, gain, zero), load(weights, t * TILE + half), saved)
                savings[m] += total(saved)
        best = 0
        for m in range(CANDIDATES):
            best = m if savings[m] > savings[best] else best
        for j in range(d):
            centers[new, j] = centers[first + best, j]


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
    """For each step (source, k), fit k clusters from the centres that `starts` has at source.

    A fit that beats `best` at its k replaces it. `starts` may be `best` itself. A step takes a row of
    `draws` for each centre that it adds, or else one.
    """
    d, drawn = points.rows.shape[1], 0
    for s in range(len(steps)):
        source, k = steps[s, 0], steps[s, 1]
        own_draws = draws[drawn : drawn + max(1, k - source)]
        drawn += len(own_draws)
        if halt[0] or starts.wcss[source] == np.inf:
            continue
        first = starts.first[source]
        for c in range(source):
            state.merging[0, c] = starts.mass[first + c]
            for j in range(d):
                state.centers[c, j] = starts.centers[first + c, j]
        if source < k:
            _add_centers(points, state, source, own_draws)
        elif source > k:
            merge_centers(state.centers, state.merging, source, k, own_draws[0, 0])
        wcss = _lloyd(points, state, k, tolerance, best.wcss[k], halt)
        if wcss < best.wcss[k]:
            best.wcss[k], first = wcss, best.first[k]
            for c in range(k):
                best.mass[first + c] = state.mass[c]
                for j in range(d):
                    best.centers[first + c, j] = state.centers[c, j]


@kernel()
def scatter_seeds(points: Points, state: State, draws: np.ndarray) -> None:
    """k-means++ seeds, one for each draw. Leaves each row's seed and squared distance in the state."""
    rows, row = points.rows, int(draws[0] * len(points.rows))
    for at in range(0, len(state.owed), LANES):
        store(state.owed, at, splat(rows, np.inf))
    for seed in range(len(draws)):
        for j in range(rows.shape[1]):
            state.centers[0, j] = rows[row, j]
        cost = _offer(points, state, np.int64(0), seed)
        row = _draw_row(points, state, state.owed, cost, draws[(seed + 1) % len(draws)])
    for at in range(0, len(state.owed), LANES):
        store(state.labels, at, load(state.owners, at))
        store(state.nearest, at, load(state.owed, at))
