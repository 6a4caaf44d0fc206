import pytest

from whichk.data.streams import long_texts, stream
from whichk.data.streams import rows as stream_rows


@pytest.fixture
def stream_all(monkeypatch):
    """Call it to have every file streamed, in parts of a few thousand rows of which few are glanced at."""

    def shrink():
        monkeypatch.setattr(stream, "STREAMED_BYTES", 0)
        monkeypatch.setattr(stream, "PART_CELLS", 2**13)
        monkeypatch.setattr(stream, "GLANCE_ROWS", 2**11)
        monkeypatch.setattr(stream_rows, "BLOCK_CELLS", 2**13)
        monkeypatch.setattr(long_texts, "PART_BYTES", 2**15)

    return shrink


@pytest.fixture(autouse=True)
def quick_silhouettes(monkeypatch):
    monkeypatch.setattr("whichk.result.silhouettes.BUDGET", 0)
