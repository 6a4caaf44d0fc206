import json

import numpy as np
import pandas as pd
import pytest

import whichk

pytestmark = pytest.mark.filterwarnings("error::whichk.DriftWarning")


def customers(n, seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "spend": rng.lognormal(4, 1.3, n).round(2),
            "refunds": rng.lognormal(3, 1, n).round(2) * (rng.random(n) < 0.15),
            "height": rng.normal(170, 9, n),
            "balance": rng.standard_t(2, n),
            "stars": rng.integers(1, 6, n),
            "member": rng.random(n) < 0.3,
            "plan": rng.choice(["free", "pro", "team"], n),
            "tenure": np.where(rng.random(n) < 0.2, np.nan, rng.integers(0, 500, n)),
        }
    )


def fit(frame, **options):
    return whichk.choose_k(frame, 3, methods="elbow", columns=list(frame), scale="standard", **options)


@pytest.fixture(scope="module")
def result():
    return fit(customers(3000, 0))


@pytest.fixture(scope="module")
def model(result):
    return type(result.model).from_json(result.model.to_json())


CHANGES = {
    "cents": ("spend", lambda cells: cells * 100),
    "thousands": ("spend", lambda cells: cells / 1000),
    "some in cents": ("spend", lambda cells: cells * np.where(cells.index % 4, 1, 100)),
    "cents among zeros": ("refunds", lambda cells: cells * 100),
    "inches": ("height", lambda cells: cells / 2.54),
    "moved": ("height", lambda cells: cells + 15),
    "wider": ("balance", lambda cells: cells * 10),
    "narrower": ("balance", lambda cells: cells / 100),
    "a default": ("stars", lambda cells: 5),
    "zeroed": ("height", lambda cells: 0),
    "flipped": ("member", lambda cells: ~cells),
    "renamed": ("plan", lambda cells: cells.replace("pro", "Premium")),
    "one category": ("plan", lambda cells: "team"),
    "mostly empty": ("tenure", lambda cells: cells.where(cells.index % 10 == 0)),
}


@pytest.mark.parametrize(("column", "change"), CHANGES.values(), ids=CHANGES)
def test_a_column_that_has_moved_is_named_and_no_other(model, column, change):
    new = customers(1000, 1)
    new[column] = change(new[column])
    with pytest.warns(whichk.DriftWarning) as caught:
        model.predict(new)
    assert [name for name in new if name in str(caught[0].message)] == [column]
    assert (len(caught), caught[0].filename) == (1, __file__)


@pytest.mark.parametrize("n_seen", [25, 3000])
def test_fresh_samples_of_any_size_draw_no_warning(n_seen):
    model = fit(customers(n_seen, 0)).model
    for seed in range(1, 61):
        new = customers([1, 3, 10, 30, 200, 5000][seed % 6], seed)
        assert len(model.predict(new.astype({"spend": "float32"}))) == len(new)


def test_a_modest_change_draws_no_warning(model):
    new = customers(5000, 1)
    assert len(model.predict(new.assign(spend=new.spend * 1.2, tenure=new.tenure + 30))) == 5000


def test_row_weights_play_no_part():
    seen = customers(2000, 0)
    assert len(fit(seen, sample_weight=seen.spend**2).predict(customers(2000, 1))) == 2000


def test_the_result_and_the_estimator_watch_too(result):
    new = customers(300, 1)
    estimator = whichk.AutoKMeans(3, methods="elbow").fit(new)
    for watcher in (result, estimator):
        with pytest.warns(whichk.DriftWarning, match="spend"):
            watcher.predict(new.assign(spend=new.spend * 100))
        with pytest.raises(ValueError, match="no values in height"):
            watcher.predict(new.assign(height=np.nan))


@pytest.mark.parametrize("column", ["spend", "plan"])
def test_an_empty_column_is_refused_unless_the_rows_are_few(model, column):
    new = customers(50, 1).assign(**{column: None})
    with pytest.raises(ValueError, match=f"no values in {column}"):
        model.predict(new)
    assert (model.predict(new[:2]) >= 0).all()


def test_one_value_in_a_long_column_is_enough_to_go_on(model):
    new = customers(30_000, 1)
    with pytest.warns(whichk.DriftWarning, match="are empty"):
        model.predict(new.assign(height=new.height.where(new.index == 12_345)))


def test_a_stream_is_watched(model):
    dd = pytest.importorskip("dask.dataframe")
    new = dd.from_pandas(customers(3000, 1), 3)
    assert len(model.predict(new).compute()) == 3000
    with pytest.warns(whichk.DriftWarning, match="spend"):
        model.predict(new.assign(spend=new.spend * 100))
    with pytest.raises(ValueError, match="no values in height"):
        model.predict(new.assign(height=np.nan))


def test_the_model_holds_no_rows(model):
    numbers = set()
    json.loads(text := model.to_json(), parse_float=lambda digits: numbers.add(float(digits)))
    assert numbers.isdisjoint(customers(3000, 0)[["height", "balance"]].to_numpy().ravel())
    assert len(text) < 1.2 * len(fit(customers(100, 0)).model.to_json())


def test_a_refit_warns_at_the_line_that_asked_for_it(model):
    new = customers(300, 1)
    with pytest.warns(whichk.DriftWarning, match="spend") as caught:
        whichk.choose_k(new.assign(spend=new.spend * 100), like=model)
    assert caught[0].filename == __file__
