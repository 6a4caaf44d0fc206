"""How many depots put 95% of the shops within 150 km of one, and where?

python examples/depots.py    # writes the depots, each shop's depot and a report to the current folder
"""

import numpy as np
import polars as pl

import whichk


def make_shops(n_shops=3000, n_towns=60, seed=0):
    """Made-up shops, around towns of very different sizes."""
    rng = np.random.default_rng(seed)
    towns = rng.uniform([44, 0], [54, 20], (n_towns, 2))
    sizes = 1 / np.arange(1, n_towns + 1)
    places = rng.choice(towns, n_shops, p=sizes / sizes.sum()) + rng.normal(0, 0.25, (n_shops, 2))
    return pl.DataFrame(
        {"shop_id": range(1, n_shops + 1), "latitude": places[:, 0], "longitude": places[:, 1]}
    )


if __name__ == "__main__":
    shops = make_shops()

    result = whichk.choose_k(shops, max_distance=150, coverage=0.95)
    print(result)

    depots = pl.DataFrame(result.centers, result.features, orient="row").with_row_index("depot")
    depots.with_columns(shops=result.sizes).write_csv("depots.csv", float_precision=4)
    served = shops.with_columns(depot=result.labels, km=result.model.distances(shops))
    served.write_csv("shops.csv", float_precision=4)
    result.to_html("depots.html")
