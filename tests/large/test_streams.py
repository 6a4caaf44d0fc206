"""A streamed file must read exactly as the same file does in memory."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from large.tables import assert_same_answer, blobs
from numpy.testing import assert_array_equal

import whichk
from whichk.cli import main
from whichk.data import prepare, read
from whichk.data.streams.stream import Stream
from whichk.engines.threads import Workers

N, LATE = 30_000, 20_017  # no glance reaches row LATE


def frame(n_rows=N, **more):
    return pl.DataFrame(blobs(n_rows)[0], schema=["a", "b", "c"]).with_columns(
        pl.Series(name, values) for name, values in more.items()
    )


def lines():
    return frame().write_csv().splitlines()


def whole(table):
    blocks = list(table.rows.map(lambda block: block, Workers()))
    weights = None if blocks[0].weights is None else np.concatenate([block.weights for block in blocks])
    return np.concatenate([block.values for block in blocks]), weights


def read_alike(path, stream_all, **settings):
    expected = prepare(path, **settings)
    stream_all()
    source = read(path)
    assert isinstance(source, Stream)
    assert len(source.parts(None)) > 8
    table = prepare(source, **settings)
    for found, wanted in zip(whole(table), whole(expected), strict=True):
        assert_array_equal(found, wanted)
    assert (table.schema.columns, table.schema.left_out) == (
        expected.schema.columns,
        expected.schema.left_out,
    )
    return table, expected


@pytest.mark.parametrize("kind", ["parquet", "arrow", "csv", "npy", "folder", "memmap"])
def test_every_kind_gives_the_answer_in_memory(kind, tmp_path, stream_all):
    X, truth = blobs(100_000, n_rare=60)
    table, path = pl.DataFrame(X, schema=["a", "b", "c"]), tmp_path / f"t.{kind}"
    if kind == "folder":
        path.mkdir()
        (path / "_SUCCESS").touch()
        for i, (start, stop) in enumerate([(0, 5), (5, 5), (5, 99_940), (99_940, None)]):
            table[start:stop].select(["a", "b", "c"][:: -1 if i else 1]).write_parquet(
                path / f"p{i * 5}.parquet"
            )
    elif kind in ("npy", "memmap"):
        np.save(path := tmp_path / "t.npy", X)
    else:
        getattr(table, f"write_{kind.replace('arrow', 'ipc')}")(path)
    expected = whichk.choose_k(X if path.suffix == ".npy" else table, methods="bic", k=range(1, 8))
    stream_all()
    found = whichk.choose_k(
        np.load(path, mmap_mode="r") if kind == "memmap" else path, methods="bic", k=range(1, 8)
    )
    assert isinstance(found.data.rows.stream, Stream)
    assert_same_answer(found, expected)
    assert len(set(zip(found.labels_at(5), truth, strict=True))) == 5


def test_columns_are_judged_on_all_rows(tmp_path, stream_all):
    once = np.arange(N) == LATE
    columns = {
        "rare": once * 3.5,
        "flat": np.ones(N),
        "nothing": np.full(N, np.nan),
        "nearly": np.where(once, 1.0, np.nan),
        "n": np.arange(N),
        "user_id": np.arange(N) % 50,
        "town": ["Ely", "Rye"] * (N // 2),
    }
    frame(**columns).write_parquet(path := tmp_path / "t.parquet")
    table, expected = read_alike(path, stream_all)
    assert table.schema.columns == ("a", "b", "c", "rare")
    assert table.notes == expected.notes
    assert_array_equal(table.groups("town")[1], expected.groups("town")[1])


def test_a_category_of_one_late_row_gets_its_column(tmp_path, stream_all):
    towns = np.where(np.arange(N) == LATE, "Hay", ["Ely", "Rye"] * (N // 2))
    frame(town=towns, day=["2024-03-01", "2024-04-02"] * (N // 2)).write_csv(path := tmp_path / "t.csv")
    table, _ = read_alike(path, stream_all, columns=["a", "town", "day"])
    assert table.schema.levels == {"town": ("Ely", "Hay", "Rye")}


def test_missing_values_and_words_are_counted_exactly(tmp_path, stream_all):
    rows = lines()
    rows[LATE], rows[LATE + 5000], rows[9], rows[12_345] = "1,oops,2", "1,again,inf", "NA,1,2", ",,"
    rows[25_500:27_500] = ["1,later,2"] * 2000  # a whole block without a number in b
    (path := tmp_path / "t.csv").write_text("\n".join(["A title", "", *rows, "", "Source: the ledger"]))
    table, expected = read_alike(path, stream_all)
    assert sorted(table.notes) == sorted(expected.notes)
    assert f'In b, 2,002 cells of text counted as missing: first "oops" in data row {LATE:,}.' in table.notes


def test_a_block_cannot_change_how_numbers_are_spelled(tmp_path, stream_all):
    amounts = ["1.234,5"] * N
    amounts[LATE - 3000 : LATE + 3000] = ["1.500"] * 6000
    shares = ["0,25", "0,5"] * (N // 2)
    shares[LATE - 3000 : LATE + 3000] = ["45%"] * 6000
    pl.DataFrame({"amount": amounts, "share": shares}).write_csv(path := tmp_path / "t.csv", separator=";")
    table, _ = read_alike(path, stream_all)
    assert whole(table)[0][LATE].tolist() == [1500, 0.45]


@pytest.mark.parametrize("remark", ['"one\n1,2,3,two"', '5" pipe', '"say ""hi""\n"', "café"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_parts_are_cut_between_rows(remark, line_end, tmp_path, stream_all):
    header, *rows = lines()
    every = 9000 if remark == '5" pipe' else 1
    rows = [f"{row},{'x' if i % every else remark}" for i, row in enumerate(rows)]
    rows.insert(LATE, header := f"{header},remark")
    (path := tmp_path / "t.csv").write_bytes(line_end.join([header, *rows, ""]).encode("cp1252"))
    table, _ = read_alike(path, stream_all)
    assert table.rows.n_rows == N
    assert "Skipped repeats of the header." in table.notes


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,2,3,4,5", f"Line {LATE + 1:,} of .* has 5 cells"),
        ('1,"2\nand\nso on', f"Line {LATE + 1:,} of .* opens a quote"),
        ("1,2,3,4", "without a name"),
    ],
)
def test_a_bad_late_row_is_refused(row, message, tmp_path, stream_all):
    rows = [f"{line}," for line in lines()]
    rows[LATE] = row
    (path := tmp_path / "t.csv").write_text("\n".join(rows))
    stream_all()
    with pytest.raises(ValueError, match=message):
        whichk.choose_k(path)


@pytest.mark.parametrize("given", ["w", np.arange(N) % 3, 2.0], ids=["column", "array", "number"])
def test_weights(given, tmp_path, stream_all):
    frame(w=np.arange(N) % 5).write_csv(path := tmp_path / "t.csv")
    read_alike(path, stream_all, sample_weight=given)


@pytest.mark.parametrize(
    ("weights", "message"),
    [(np.where(np.arange(N) == LATE, -1, 1), f"data row {LATE + 1:,} is -1"), (np.zeros(N), "is zero")],
)
def test_bad_weights(weights, message, tmp_path, stream_all):
    frame(w=weights).write_parquet(path := tmp_path / "t.parquet")
    stream_all()
    with pytest.raises(ValueError, match=message):
        whichk.choose_k(path, sample_weight="w")


def test_a_folder_keeps_its_keys_and_widens_types(tmp_path):
    for key, values in ("Rye", [1, 2]), ("Ely%20Fen", [0.5, 3.5]):
        (tmp_path / f"town={key}").mkdir()
        pl.DataFrame({"a": values}).write_parquet(tmp_path / f"town={key}" / "0.parquet")
    assert read(tmp_path).cells.rows() == [(0.5, "Ely Fen"), (3.5, "Ely Fen"), (1, "Rye"), (2, "Rye")]
    pl.DataFrame({"b": [1]}).write_parquet(tmp_path / "z.parquet")
    with pytest.raises(ValueError, match="do not both have a, b, town"):
        read(tmp_path)


def test_a_file_that_changes_is_noticed(tmp_path, stream_all):
    frame().write_parquet(path := tmp_path / "t.parquet")
    stream_all()
    fits = whichk.sweep(path, 4)
    frame(N + 1).write_parquet(path)
    with pytest.raises(ValueError, match="has changed"):
        fits.labels_at(4)


def test_changes_to_a_copy_on_write_map_survive(tmp_path, stream_all):
    np.save(tmp_path / "t.npy", np.ones((N, 2)))
    X = np.load(tmp_path / "t.npy", mmap_mode="c")
    X[LATE] = 9
    stream_all()
    assert whichk.sweep(X, 2).sizes_at(2).tolist() == [N - 1, 1]
    assert X[LATE, 0] == 9


@pytest.mark.parametrize(("given", "written"), [("csv", "csv"), ("csv", "parquet"), ("parquet", "parquet")])
def test_the_command_writes_the_same_labels(given, written, tmp_path, stream_all, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    codes = np.where(np.arange(N) == LATE, "007", "12")
    getattr(frame(code=codes, note=["=1+1", None] * (N // 2)), f"write_{given}")(f"t.{given}")
    outputs = []
    for _ in "in memory", "streamed":
        options = ["--k", "4", "--columns", "a,b,c", "--methods", "bic", "--save", "m.json"]
        assert main([f"t.{given}", *options, "--labels", f"out.{written}"]) == 0
        capfd.readouterr()
        assert main(["predict", "m.json", f"t.{given}"]) == 0
        outputs.append((getattr(pl, f"read_{written}")(f"out.{written}"), capfd.readouterr().out))
        stream_all()
    assert outputs[0][0].equals(outputs[1][0])
    assert outputs[0][1] == outputs[1][1]
    assert outputs[1][0]["cluster"].value_counts()["count"].to_list() == [N // 4] * 4


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_late_fault_leaves_the_old_labels(suffix, tmp_path, stream_all, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    whichk.choose_k(frame(200), k=4).save("m.json")
    rows = frame(4 * N).write_csv().splitlines()
    rows[-3000] = "1,2,3,4"
    (tmp_path / "t.csv").write_text("\n".join(rows))
    (old := tmp_path / f"out.{suffix}").write_text("old")
    stream_all()
    assert main(["predict", "m.json", "t.csv", "--labels", old.name]) == 1
    assert "has 4 cells" in capsys.readouterr().err
    assert old.read_text() == "old"


def test_labels_stay_out_of_the_input_folder(tmp_path, capsys):
    frame(200).write_parquet(tmp_path / "p.parquet")
    assert main([str(tmp_path), "--labels", str(tmp_path / "p.parquet")]) == 1
    assert "are the input" in capsys.readouterr().err


GROWTH = """
import sys, numpy as np, whichk
from whichk.data.streams import stream
peak = lambda: int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) * 1024
stream.PART_CELLS = 2**19
whichk.sweep({"a": np.arange(1e5)}, 2)
before = peak()
for X in sys.argv[1], np.load(sys.argv[1], mmap_mode="r"):
    whichk.sweep(X, 1, n_jobs=2)
print(peak() - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc.")
def test_mapped_pages_do_not_pile_up(tmp_path):
    X = np.lib.format.open_memmap(tmp_path / "t.npy", "w+", shape=(2**23, 8))
    X[:1000] = np.random.default_rng(0).random((1000, 8))
    growth = subprocess.run(
        [sys.executable, "-c", GROWTH, X.filename], capture_output=True, check=True
    ).stdout
    assert int(growth) < X.nbytes / 3


def test_huge_row_groups_are_read_a_few_columns_at_a_time(tmp_path, stream_all, monkeypatch):
    frame(**{f"^x{j}$": np.arange(N) / (j + 3) for j in range(8)}).write_parquet(
        path := tmp_path / "t.parquet"
    )
    expected = read(path).cells.to_numpy()
    monkeypatch.setattr("whichk.data.formats.columnar.HUGE_PER_FOOTER_BYTE", 0)
    stream_all()
    assert_array_equal(whole(prepare(path))[0], expected)


@pytest.mark.parametrize("streamed", [False, True])
def test_predict_tells_of_words_among_the_numbers(tmp_path, stream_all, capsys, streamed):
    X = whichk.datasets.blobs(3, 6000).X
    whichk.choose_k(X[:300]).save(model := tmp_path / "model.json")
    rows = [f"{x},{'broken' if i == 5000 else y}" for i, (x, y) in enumerate(X)]
    (path := tmp_path / "new.csv").write_text("\n".join(["x,y", *rows]))
    if streamed:
        stream_all()
    assert main(["predict", str(model), str(path), "--labels", str(tmp_path / "out.csv")]) == 0
    assert '1 cell of text counted as missing: first "broken" in data row 5,001' in capsys.readouterr().err
