import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import haversine_distances

import whichk

RNG = np.random.default_rng(0)
# Across the date line, and far north, where degrees say little about distance.
SHOPS = pd.DataFrame({"lat": RNG.uniform(58, 68, 700), "lon": (RNG.uniform(165, 195, 700) + 180) % 360 - 180})
PIXELS = RNG.uniform(0, 1, (900, 3)) * [255, 120, 40]


def km(result, k):
    centers = result.centers_at(k)[:, [result.features.index(name) for name in SHOPS]]
    return 6371.0088 * haversine_distances(np.radians(SHOPS), np.radians(centers)).min(axis=1)


def test_the_fewest_depots_within_km_along_the_ground():
    result = whichk.choose_k(SHOPS.assign(sales=RNG.lognormal(9, 1, 700)), max_distance=200, coverage=0.9)
    shares = [(km(result, k) <= 200).mean() for k in range(1, result.k + 1)]
    assert max(shares[:-1]) < 0.9 <= shares[-1]
    assert result.coverage.shares[: result.k] == pytest.approx(shares)
    assert "90% of the rows within 200 km" in result.reasons[0]
    assert (result.segments, result.confidence) == (result.k, None)
    assert result.model.distances(SHOPS.assign(sales=1)) == pytest.approx(km(result, result.k))


@pytest.mark.parametrize(("distance", "least_k"), [(500, 1), (50, 5), (17, 51)])
def test_a_palette_in_the_inputs_units(distance, least_k):
    weights = np.arange(900) % 3
    result = whichk.choose_k(PIXELS, max_distance=distance, sample_weight=weights)

    def share(k):
        return np.average(cdist(PIXELS, result.centers_at(k)).min(axis=1) <= distance, weights=weights)

    assert (result.scale, result.model.n_labels) == ("none", result.k)
    assert result.k >= least_k
    assert share(result.k) >= 0.95
    assert all(share(k) < 0.95 for k in range(max(1, result.k - 8), result.k))


def test_a_lone_far_row_gets_a_centre_if_all_must_be_covered():
    rows = np.r_[RNG.normal(size=(500, 2)), [[300, 0]], [[np.nan, np.nan]]]
    assert whichk.choose_k(rows, max_distance=10, coverage=1).sizes.tolist() == [500, 1]


def test_the_allowed_k_narrow_the_choice():
    assert whichk.AutoKMeans([3, 9, 12], max_distance=55).fit(PIXELS).n_clusters_ == 9
    with pytest.raises(ValueError, match=r"No k up to 4 brings 95% .* the best is [\d.]+%, with 4 centres"):
        whichk.choose_k(PIXELS, range(1, 5), max_distance=20)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_distance": 0}, "above 0"),
        ({"max_distance": "200"}, "above 0"),
        ({"max_distance": np.nan}, "above 0"),
        ({"max_distance": 5, "coverage": 95}, "such as 0.95"),
        ({"coverage": 0.9}, "needs max_distance"),
    ],
)
def test_a_need_that_makes_no_sense_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        whichk.choose_k(PIXELS, **options)
