"""A latitude and a longitude are one place on the globe."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import haversine_distances

import whichk
from whichk.data import prepare
from whichk.data.columns.sphere import EARTH_RADIUS, along_surface

GROUP = np.arange(600) % 3


def around(centers, spread, seed=0):
    degrees = np.array(centers)[GROUP] + np.random.default_rng(seed).normal(0, spread, (len(GROUP), 2))
    return pd.DataFrame({"latitude": degrees[:, 0], "longitude": (degrees[:, 1] + 180) % 360 - 180})


def test_places_go_to_their_nearest_centre_in_km():
    rng = np.random.default_rng(0)
    stores = pd.DataFrame({"Lng": rng.uniform(-160, -60, 3000), "Lat": rng.uniform(20, 70, 3000)})
    result = whichk.choose_k(stores, k=12)
    km = EARTH_RADIUS * haversine_distances(
        np.radians(stores.values[:, ::-1]), np.radians(result.centers[:, ::-1])
    )
    assert_array_equal(km.argmin(axis=1), result.labels)
    space = result.fits.space
    chords = np.linalg.norm(space.apply(stores.values) - result.fits[12].centers[result.labels], axis=1)
    assert space.in_km
    assert_allclose(along_surface(chords), km.min(axis=1), rtol=1e-6)


def test_longitude_wraps(tmp_path):
    frame = around([[-17, 180], [-33, 150], [20, -140]], 2)
    result = whichk.choose_k(frame)
    assert adjusted_rand_score(GROUP, result.labels) == 1
    assert abs(result.centers[result.labels[0], 1]) == pytest.approx(180, abs=0.5)
    result.save(tmp_path / "model.json")
    assert_array_equal(whichk.load(tmp_path / "model.json").predict(frame), result.labels)


def test_a_place_beside_other_columns():
    frame = around([[48, 11], [48, 11], [48.3, 11.4]], 0.02)
    frame["rent"] = np.random.default_rng(1).normal(np.array([900, 2000, 900])[GROUP], 80)
    assert adjusted_rand_score(GROUP, whichk.choose_k(frame).labels) == 1


def test_half_a_place_and_a_place_not_found_are_missing():
    frame = around([[48, 11], [52, 13], [53, 10]], 0.2)
    frame.iloc[:20], frame.iloc[20, 0], frame.iloc[21, 0] = 0, np.nan, 480.1
    result = whichk.choose_k(frame)
    assert (result.k, result.rows) == (3, len(frame) - 22)
    assert_array_equal(np.flatnonzero(result.labels < 0), np.arange(22))


@pytest.mark.parametrize(
    ("names", "kinds", "pairs"),
    [
        (["pickup_lat", "dropoff_lon", "pickup_lon", "dropoff_lat"], None, [(0, 2), (3, 1)]),
        (["Breite", "Länge", "c", "d"], None, []),
        (["lat", "lon", "c", "d"], {"lat": "measurement"}, []),
        (["y", "x", "c", "d"], {"y": "coordinate", "x": "coordinate"}, [(0, 1)]),
        (["lat", "long_term_debt", "c", "d"], None, []),
    ],
)
def test_halves_are_paired(names, kinds, pairs):
    frame = pd.DataFrame(np.random.default_rng(0).uniform(40, 50, (100, 4)), columns=names)
    assert prepare(frame, kinds=kinds).schema.coordinates == tuple((names[a], names[b]) for a, b in pairs)
