"""A table in any dialect is read back exactly, or refused with its cause."""

import csv
import io

import numpy as np
import openpyxl
import pyarrow.parquet as pq
from data.customers import labelled_bytes
from data.dialects import written
from numpy.testing import assert_array_equal

from whichk.data import prepare, read
from whichk.data.streams import long_texts, stream
from whichk.engines.threads import Workers

CAUSES = ("decimals or thousands", "opens a quote")


def numbers_of(source, names):
    rows = prepare(source, columns=names).rows
    return np.concatenate(list(rows.map(lambda block: block.values, Workers(1))))


def check_labels(source, table):
    """By other readers than the product's own."""
    labels = np.arange(len(table.values)) % 3
    parquet = pq.read_table(io.BytesIO(labelled_bytes(source, labels, suffix=".parquet"))).to_pydict()
    sheet = openpyxl.load_workbook(io.BytesIO(labelled_bytes(source, labels, suffix=".xlsx"))).active
    for columns in parquet, {name: cells for name, *cells in zip(*sheet.values, strict=True)}:
        cells = [[None if cell in ("NA", "-") else cell for cell in columns[name]] for name in table.names]
        assert not [cell for column in cells for cell in column if isinstance(cell, str)]
        assert_array_equal(np.array(cells, dtype=float).T, table.values)
        assert [(text or "").strip() for text in columns["remark"]] == [text.strip() for text in table.texts]
        assert columns["cluster"] == labels.tolist()
    for suffix, separator in (".csv", table.separator), (".tsv", "\t"):
        content = labelled_bytes(source, labels, labels / 7, suffix)
        rows = list(csv.DictReader(io.StringIO(content.decode("utf-8-sig")), delimiter=separator))
        assert [row["cluster"] for row in rows] == list(map(str, labels))
        assert_array_equal(numbers_of(read(content), table.names), table.values)


def outcome(seed, folder, monkeypatch, *, is_streamed, writes):
    table = written(seed)
    (path := folder / "table.csv").write_bytes(table.content)
    monkeypatch.setattr(stream, "STREAMED_BYTES", 0 if is_streamed else 2**27)
    monkeypatch.setattr(long_texts, "PART_BYTES", max(len(table.content) // 3, 1200))
    try:
        source = read(path)
        values = numbers_of(source, table.names)
    except ValueError as error:
        return str(error)
    assert isinstance(source, stream.Stream) == is_streamed
    assert_array_equal(values, table.values, err_msg=f"seed {seed}")
    if writes:
        check_labels(source, table)
    return None


def test_random_tables_in_random_dialects(tmp_path, monkeypatch):
    n_tables = 120
    outcomes = [
        outcome(seed, tmp_path, monkeypatch, is_streamed=seed % 3 == 0, writes=seed % 4 == 0)
        for seed in range(n_tables)
    ]
    refusals = list(filter(None, outcomes))
    assert all(any(cause in refusal for cause in CAUSES) for refusal in refusals), refusals
    assert len(refusals) < 0.02 * n_tables, refusals
