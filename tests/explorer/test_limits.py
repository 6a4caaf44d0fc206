"""The limits that are too large to reach in a test, lowered."""

import io

import numpy as np
import pytest
from starlette.exceptions import HTTPException

from whichk.explorer import downloads, limits, tables
from whichk.explorer.desks import Desks, Run
from whichk.explorer.settings import Options


def upload(n_bytes):
    np.save(file := io.BytesIO(), np.ones((n_bytes // 16, 2)))
    return tables.open_upload(file.getvalue(), "ones.npy")


def test_all_tabs_together_hold_no_more_than_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "HELD_BYTES", 10_000)
    desks = Desks()
    for tab in "abc":
        desks.put(tab, 1, upload(4_000))
    assert desks["b"].table.n_bytes == desks["c"].table.n_bytes == 4_000
    with pytest.raises(HTTPException, match="closed to make room"):
        desks["a"]
    with pytest.raises(ValueError, match="the limit for an upload"):
        upload(12_000)


def test_too_many_labels_are_left_to_the_command(monkeypatch):
    monkeypatch.setattr(limits, "DOWNLOAD_CELLS", 1000)
    run = Run(tables.open_example("penguins"), Options({}, {}), after=None)
    run.ended.wait()
    with pytest.raises(ValueError, match="--k 3 --labels"):
        downloads.labels(run, run.result.at(3), {"format": ".csv"})
