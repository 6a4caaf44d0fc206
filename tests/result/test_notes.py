import numpy as np
from result.tables import three_blobs

import whichk

X, _ = three_blobs()


def warnings(X, **options):
    return [note for note in whichk.choose_k(X, k=3, **options).notes if note.startswith("Beware")]


def test_a_code_for_missing_is_named():
    coded = X - X.mean(axis=0)
    coded[:5, 1] = -999
    assert any("column 1 (-999)" in note for note in whichk.choose_k(coded).notes)
    spread = X * 100
    spread[:, 1] = (spread[:, 1] - spread[:, 1].min()) - 999
    assert not any("-999" in note for note in whichk.choose_k(spread).notes)


def test_rows_of_zeros_are_pointed_out_under_cosine_alone():
    padded = np.vstack([X, np.zeros((2, X.shape[1]))])
    assert any("all zeros in 2 rows" in note for note in warnings(padded, metric="cosine"))
    assert not any("zeros" in note for note in warnings(padded))


def test_clear_clusters_are_never_called_chopped():
    tables = (whichk.datasets.overlapping(3, 150, random_state=seed).X for seed in (0, 1, 2, 9, 39))
    clear = [result for result in map(whichk.choose_k, tables) if result.structure == "clear"]
    assert clear
    assert not any(result.diagnostics.chopped for result in clear)
