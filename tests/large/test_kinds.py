"""Kinds and codes are the same in memory, in a streamed file and under Dask."""

import numpy as np
import pandas as pd
import pytest
from large.tables import assert_same_answer, blobs
from numpy.testing import assert_array_equal

import whichk

N = 45_000
rng = np.random.default_rng(0)
X, TRUTH = blobs(N)
FRAME = pd.DataFrame(X, columns=list("abc")).assign(d=rng.choice([10, 20, 90], N), e=TRUTH % 2 + 1.0)
FRAME.loc[[20_017, 20_018, 20_020], "a"] = -9999  # where no glance falls
FRAME.loc[::50, "b"] = 9999
SETTINGS = {"kinds": {"e": "category"}, "k": range(1, 7)}


@pytest.fixture(scope="module")
def expected():
    return whichk.choose_k(FRAME, **SETTINGS)


def test_the_sample_shows_a_rare_code(expected):
    assert expected.data.schema.codes == {"a": (-9999,), "b": (9999,)}
    assert expected.k == 4
    assert any(note.startswith(f"{3 + N // 50} ") for note in expected.notes)


@pytest.mark.parametrize("door", ["csv", "parquet", "dask"])
def test_streams_agree_with_memory(door, expected, stream_all, tmp_path):
    if door == "dask":
        given = pytest.importorskip("dask.dataframe").from_pandas(FRAME, npartitions=5)
    else:
        getattr(FRAME, f"to_{door}")(given := tmp_path / f"t.{door}", index=False)
    stream_all()
    result = whichk.choose_k(given, **SETTINGS)
    assert result.data.schema.codes == expected.data.schema.codes
    assert result.kinds == expected.kinds
    assert_same_answer(result, expected)
    assert_array_equal(np.asarray(result.predict(given)), expected.labels)
