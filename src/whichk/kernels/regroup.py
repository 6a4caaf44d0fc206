"""Many quick starts at grouping a few weighted centres.

Which well-parted groups should share a centre is a combinatorial choice that Lloyd's iteration cannot
revise. On the centres of a finer fit, each try costs microseconds.
"""

import numpy as np

from whichk.kernels.jit import REORDER, kernel


@kernel(fastmath=REORDER)
def regroup(
    between: np.ndarray,
    mass: np.ndarray,
    draws: np.ndarray,
    groups: np.ndarray,
    costs: np.ndarray,
    work: np.ndarray,
) -> None:
    """For each k with an infinite `costs[k]`: the best `groups[k]` found, and what that adds to the WCSS.

    `between` holds the centres' squared distances. A group adds its weighted sum of them over twice its mass,
    so Hartigan's single moves need no coordinates. `draws` is (starts, centres); `work` is (k + 4, centres).
    """
    m = len(mass)
    label, nearest, group_mass, group_sum = work[-1], work[-2], work[-3], work[-4]
    for k in range(2, len(costs)):
        for start in range(len(draws) if costs[k] else 0):
            seed = int(draws[start, k] * m)
            for g in range(k):
                spread = 0.0
                for i in range(m):
                    is_nearer = (g == 0) | (between[seed, i] < nearest[i])
                    nearest[i] = between[seed, i] if is_nearer else nearest[i]
                    label[i] = g if is_nearer else label[i]
                    spread += mass[i] * nearest[i]
                    work[g, i] = 0  # each centre's weighted sum of squared distances to group g
                group_mass[g] = group_sum[g] = 0
                spread *= draws[start, g]
                for seed in range(m):
                    spread -= mass[seed] * nearest[seed]
                    if spread < 0:
                        break
            for i in range(m):
                g = int(label[i])
                group_mass[g] += mass[i]
                group_sum[g] += mass[i] * work[g, i]
                for other in range(m):
                    work[g, other] += mass[i] * between[i, other]
            for _ in range(20):
                settled = True
                for i in range(m):
                    own, w = int(label[i]), mass[i]
                    if group_mass[own] <= w * (1 + 1e-9):
                        continue
                    least, to = (work[own, i] - group_sum[own] / group_mass[own]) / (group_mass[own] - w), own
                    for g in range(k):
                        # What joining g would add, as a fraction, since dividing would take most of the time.
                        above, below = (
                            work[g, i] * group_mass[g] - group_sum[g],
                            group_mass[g] * (group_mass[g] + w),
                        )
                        if above < least * below and g != own:
                            least, to = above / below, g
                    if to != own:
                        settled, label[i] = False, to
                        group_mass[own] -= w
                        group_mass[to] += w
                        group_sum[own] -= w * work[own, i]
                        group_sum[to] += w * work[to, i]
                        for other in range(m):
                            work[own, other] -= w * between[i, other]
                            work[to, other] += w * between[i, other]
                if settled:
                    break
            cost = 0.0
            for g in range(k):
                cost += group_sum[g] / group_mass[g]
            if cost < costs[k]:
                costs[k] = cost
                for i in range(m):
                    groups[k, i] = int(label[i])
