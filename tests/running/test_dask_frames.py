import numpy as np
import pandas as pd
import pytest

import whichk

dd = pytest.importorskip("dask.dataframe")

GROUP = np.random.default_rng(0).permutation(900) % 3
VALUES = np.array([[25, 30], [45, 90], [65, 50]])[GROUP] + np.random.default_rng(1).normal(size=(900, 2))
TABLE = pd.DataFrame(VALUES, columns=["age", "income"]).assign(group=GROUP, shop=np.arange(900) % 7, name="x")
SHOPS = pd.DataFrame({"shop": range(7), "town": list("abcdefg")})
RESHAPED = {
    "read": lambda frame: frame,
    "filtered": lambda frame: frame[frame.shop > 0],
    "sorted": lambda frame: frame.sort_values("income"),
    "merged": lambda frame: frame.merge(dd.from_pandas(SHOPS, 3), on="shop", broadcast=False),
    "repartitioned": lambda frame: frame.repartition(npartitions=4),
    "indexed": lambda frame: frame.set_index("shop"),
}


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    for i in range(6):
        TABLE[i::6].to_parquet(folder / f"{i}.parquet", index=False)
    return dd.read_parquet(folder)


def labels_of(frame):
    return whichk.choose_k(frame, 3, columns=["age", "income"], methods="bic").labels


def assert_labels_are_the_groups(frame):
    assert len(frame[["group", "cluster"]].drop_duplicates()) == frame.cluster.nunique() == 3


@pytest.mark.parametrize("reshape", RESHAPED.values(), ids=RESHAPED)
def test_labels_join_the_rows_that_they_belong_to(stored, reshape):
    frame = reshape(stored)
    labels = labels_of(frame)
    assert_labels_are_the_groups(frame.assign(cluster=labels).compute())
    assert_labels_are_the_groups(frame[["group"]].assign(cluster=labels).compute())
    frame = frame.copy()
    frame["cluster"] = labels
    assert_labels_are_the_groups(frame[["group", "cluster"]].compute())
    assert len(labels.compute()) == len(frame)


def test_labels_join_another_frame_by_position():
    labels = labels_of(dd.from_pandas(TABLE, 3))
    other = TABLE[["group"]].set_axis(range(5000, 5900))
    assert_labels_are_the_groups(other.assign(cluster=labels))
    assert_labels_are_the_groups(dd.from_pandas(other, 3).assign(cluster=labels).compute())


def test_the_labels_of_a_series_join_its_frame(stored):
    frame = stored.sort_values("age")
    assert_labels_are_the_groups(frame.assign(cluster=whichk.choose_k(frame.age, 3).labels).compute())
