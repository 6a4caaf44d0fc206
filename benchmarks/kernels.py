"""How near the distance kernels come to one core's peak rate of float32 multiply-adds."""

import timeit

import numpy as np
from numba import njit

from whichk.engines.threads import Workers
from whichk.fitting.ladder import as_points
from whichk.kernels import lloyd
from whichk.kernels.simd import LANES, fma, splat, total
from whichk.methods.silhouette import silhouettes

ROWS, CENTERS = 4096, 20


@njit
def _only_multiply_adds(like, steps):
    x = splat(like, like[0])
    a, b, c, d, e, f = x, x + x, x * x, x - x, x * x + x, x * x - x
    g, h, i, j, k, m = a + b, b + c, c + e, d + e + e, e + f + b, f + b + b
    for _ in range(steps):
        a, b, c, d, e, f = fma(x, x, a), fma(x, x, b), fma(x, x, c), fma(x, x, d), fma(x, x, e), fma(x, x, f)
        g, h, i, j, k, m = fma(x, a, g), fma(x, b, h), fma(x, c, i), fma(x, d, j), fma(x, e, k), fma(x, f, m)
    return total(a + b + c + d + e + f + g + h + i + j + k + m)


@njit
def _assign_afresh(points, state, k, times):
    for _ in range(times):
        state.measured[:] = np.nan
        lloyd._assign(points, state, k)


def _rate(multiply_adds, function, *args, **options):
    return multiply_adds / min(timeit.repeat(lambda: function(*args, **options), number=1, repeat=8)) / 1e9


def kernels():
    peak = _rate(12 * LANES * 10**7, _only_multiply_adds, np.ones(1, np.float32), 10**7)
    print(f"Peak: {peak:.0f} G multiply-adds a second. Distances also subtract, which is not counted.")
    for columns in (2, 16, 64, 384):
        X = np.random.default_rng(0).random((ROWS, columns), np.float32)
        points = as_points(X, np.ones(ROWS))
        state = lloyd.new_state(points, CENTERS)
        state.centers[:CENTERS] = X[:CENTERS]
        assign = _rate(50 * X.size * CENTERS, _assign_afresh, points, state, CENTERS, 50)
        pairs = _rate(X.size * ROWS, silhouettes, X, np.arange(ROWS)[None] % 8, workers=Workers(1))
        print(f"{columns:4} columns: assignment {assign / peak:.0%} of peak, silhouette {pairs / peak:.0%}")
