"""The object that users hold. Plots and the report read it."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from whichk.data.output import FilePath
from whichk.data.table import rows_of
from whichk.engines.threads import single_threaded_blas
from whichk.fitting.kmeans import checked_ks
from whichk.methods import Diagnostics, diagnose
from whichk.result import drift
from whichk.result.answer import Answer
from whichk.result.averages import Averages
from whichk.result.breakdown import Breakdown, break_down
from whichk.result.comparison import Comparison, compare
from whichk.result.headline import headline_of
from whichk.result.importance import importance_of
from whichk.result.members import Members
from whichk.result.model import Model
from whichk.result.names import Renaming, all_names, renamed
from whichk.result.other_k import padded, saved_centers, widened
from whichk.result.profiles import Portrait, Profiles
from whichk.result.rules import Rule
from whichk.result.silhouettes import row_silhouettes
from whichk.result.snapshot import fingerprint
from whichk.result.traits import Trait

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Result(Answer):
    """What `choose_k` found. Print it for a summary. Costly parts are computed when first read.

    Attributes
    ----------
    k, confidence, structure, candidates, plausible, segments, reasons, notes
        The answer, why, and what was done to the data.
    labels, centers, sizes, silhouettes, diagnostics
        The clusters at `k`. `at(k)` gives the same result at another k, and `cut` at `segments`.
    profiles, names, averages, rules, importance, comparison
        What the clusters are like, and why that many. At k = 1 these describe the segments.
    ks, wcss, variance_explained, scores, errors, picks, support, skipped
        The curves over k, and what each method makes of them.
    columns, kinds, features, rows, scale, metric, strays
        What was clustered.
    model, changes, coverage
        What `save` writes; what a refit with `like` changed; and the curve behind `max_distance`.
    """

    @property
    def noun(self) -> str:
        """What the groups that `profiles` describes are called: "cluster" or "segment"."""
        return "segment" if self.cut.is_cut else "cluster"

    @property
    def headline(self) -> str:
        """The answer in one sentence."""
        return headline_of(self)

    # The clusters

    @cached_property
    def labels(self) -> Any:
        """One label for each input row: 0 for the largest cluster, and -1 for a row without any number."""
        self._check_input()
        with single_threaded_blas():
            return self.fits.labels_at(self.k)

    @cached_property
    def outliers(self) -> Any:
        """For each input row, whether it is an outlier. Unlike `strays`, this covers a large table too."""
        self._check_input()
        with single_threaded_blas():
            return self.fits.outliers()

    @property
    def centers(self) -> np.ndarray:
        """(k, features), in the input's units. For an array they line up with all of its columns.

        NaN where a cluster has next to no values in a column.
        """
        return self.data.schema.widen(self.portrait.members.centers)

    @property
    def sizes(self) -> np.ndarray:
        """Each cluster's number of rows, or their total weight."""
        sizes = self.fits.sizes_at(self.k)
        return sizes.astype(np.int64) if (sizes % 1 == 0).all() and sizes.max() < 2**53 else sizes

    @cached_property
    def silhouettes(self) -> Any:
        """The silhouette of each input row; NaN for a row without a label, and at k = 1.

        Exact where the table was not sampled. Otherwise each row is measured against a weighted sample.
        """
        self._check_input()
        with single_threaded_blas():
            return row_silhouettes(self.fits, self.sample, self.k)

    @cached_property
    def diagnostics(self) -> Diagnostics | None:
        """Which rows and clusters are weak, merged or chopped. None at k = 1."""
        if self.k == 1:
            return None
        with single_threaded_blas():
            found = diagnose(self.study, self.k)
        # The verdict made the same test for valleys on its own rows, and a close call is its to make.
        borders = self.verdict.borders if self.k == self.verdict.k else None
        is_parted = self.structure == "clear" or (borders and not borders.n_touching)
        return replace(found, chopped=()) if is_parted else found

    @cached_property
    def portrait(self) -> Portrait:
        """The descriptions of the clusters at `k`. If X has been altered, only the sample is left to read."""
        return Portrait(
            Members(self.k, self.fits, self.study, self.sample, self.data.schema, self._is_altered)
        )

    @property
    def traits(self) -> list[tuple[Trait, ...]]:
        """For each cluster, the columns that set it apart most."""
        return self.portrait.traits

    # What the clusters are like or, at k = 1, the segments

    @cached_property
    def profiles(self) -> Profiles:
        """Each one's name, size, means, medians, traits, rule, stability and typical rows."""
        return self.cut.profiles if self.cut is not self else self.portrait.profiles(self.names, self.is_cut)

    @property
    def averages(self) -> Averages:
        """Their figures in every column, beside those of all rows."""
        return self.cut.portrait.averages

    @property
    def rules(self) -> tuple[Rule, ...]:
        """A short rule for each, with how many rows it gets right."""
        return self.cut.portrait.rules

    @cached_property
    def importance(self) -> dict[str, float]:
        """Each column's share in telling them apart, largest first. The shares add up to 1."""
        with single_threaded_blas():
            return importance_of(self.cut.portrait.members)

    @cached_property
    def comparison(self) -> Comparison:
        """Variance explained, stability, the smallest share and the next split's gain, at neighbouring k."""
        with single_threaded_blas():
            return compare(self.cut.portrait.members, self.noun)

    @property
    def names(self) -> list[str]:
        """A name for each label: the one given to `rename`, or else such as "Segment 2"."""
        return all_names(self.given_names, self.segments, self.noun)

    @property
    def given_names(self) -> dict[int, str]:
        """Only the names that were given, by label."""
        return dict(self.names_by_k.get(self.segments, {}))

    def rename(self, names: Renaming) -> Self:
        """A new result with these names: `{0: "Loyal"}`, `{"Loyal": "Regular"}`, or a list in label order.

        They belong to this k. An empty name takes one away.
        """
        given = {self.segments: renamed(self.given_names, names, self.segments, self.noun)}
        other = replace(self, names_by_k={k: own for k, own in (self.names_by_k | given).items() if own})
        costly = ("labels", "outliers", "silhouettes", "diagnostics", "portrait")
        vars(other).update({name: vars(self)[name] for name in costly if name in vars(self)})
        return other

    def describe(self, columns: str | int | Iterable[str | int]) -> Breakdown:
        """How the values of left-out columns fall across the clusters, or at k = 1 the segments."""
        return break_down(self.data, columns, np.asarray(self.cut.labels), self.names, self.noun)

    def predict(self, X: Any) -> Any:
        """The cluster of each new row. Columns are matched by name where both sides have names.

        Warns with `DriftWarning` if a column is far from the clustered rows', and refuses an empty one.
        """
        rows = rows_of(self.data.schema, X)
        drift.warn(drift.drift(rows, self.data.schema, self.fits.space, self._baseline))
        with single_threaded_blas():
            return replace(self.fits, rows=rows).labels_at(self.k)

    # Other k

    def at(self, k: int) -> Self:
        """The same result at another k. One that was skipped or is beyond `ks` is fitted now, unscored."""
        if not isinstance(k, Integral):
            raise TypeError(f"k={k!r} must be one whole number.")
        k = int(checked_ks(k)[0])
        if k in self.fits.by_k:
            return self if k == self.k else replace(self, k=k)
        if k not in self._beyond:
            self._check_input()
            with single_threaded_blas():
                fits, study = widened(self.fits, self.study, self.sample, k)
            curves = {name: padded(curve, len(study.ks)) for name, curve in self.curves.items()}
            self._beyond[k] = replace(self, k=k, fits=fits, study=study, curves=curves)
        return self._beyond[k]

    @property
    def cut(self) -> Self:
        """This result or, at k = 1, the one at `segments`."""
        return self if self.k == self.segments else self._at_segments

    def labels_at(self, k: int) -> Any:
        return self.at(k).labels

    def centers_at(self, k: int) -> np.ndarray:
        return self.at(k).centers

    # The ways out

    def table(self) -> Any:
        """All curves as a pandas frame indexed by k. Without pandas, a Polars frame with a column `k`."""
        from whichk.report import export

        return export.curves_frame(self)

    def to_json(self) -> str:
        """The answer, the curves and the clusters as strict JSON: null stands for an undefined score."""
        from whichk.report import export

        return export.as_json(self)

    def to_html(self, path: FilePath) -> None:
        """Write the full report as one self-contained page."""
        from whichk.report.page import write_report

        write_report(self, path)

    def plot(self) -> "Figure":
        """The main curves and the clusters in one Matplotlib figure. `whichk.plots` has each on its own."""
        from whichk.plots import overview

        return overview(self)

    @cached_property
    def model(self) -> Model:
        """What `save` writes: the columns, the scaling, the centres for each k and the names, but no rows."""
        if not self.study.fitter.is_kmeans:
            raise ValueError(
                "A saved model gives each row its nearest centre, which is not what the clusterer does. "
                "Pickle the result instead."
            )
        schema, fits = self.data.schema, self.fits
        with single_threaded_blas():
            centers = saved_centers(fits, self.study, self.sample)
        holed = () if self.sample.holes is None else fits.by_k
        lacking = {k: np.flatnonzero(self.at(k).portrait.members.lacking).tolist() for k in holed}
        return Model(
            self.k,
            self.segments,
            schema,
            fits.space,
            centers,
            self.verdict.preferred,
            self.names_by_k,
            self._baseline,
            lacking,
        )

    def save(self, path: FilePath) -> None:
        """Write `model` as JSON, for `whichk.load`."""
        self.model.save(path, inputs=[self.input_path])

    def __repr__(self) -> str:
        from whichk.report import text

        return text.summary(self)

    def _repr_html_(self) -> str:
        from whichk.report import notebook

        return notebook.cell(self)

    def __getstate__(self) -> dict[str, Any]:
        """Without caches, and without the method objects, which have done their work and may not pickle."""
        state = {part.name: getattr(self, part.name) for part in fields(self)}
        if self.fingerprint is not None and "labels" in vars(self):  # the rows may have changed since
            state["labels"] = self.labels
        return state | {
            "request": replace(self.request, methods=[]),
            "study": replace(self.study, _shared={}),
        }

    @cached_property
    def _baseline(self) -> drift.Baseline | None:
        return None if self._is_altered else drift.Baseline.of(self.data.rows, self.data.schema)

    @cached_property
    def _at_segments(self) -> Self:
        return self.at(self.segments)

    @cached_property
    def _beyond(self) -> dict[int, Self]:
        return {}

    @property
    def _is_altered(self) -> bool:
        return self.fingerprint is not None and self.fingerprint != fingerprint(self.data.rows)

    def _check_input(self) -> None:
        if self._is_altered:
            raise ValueError(
                "X has been altered since choose_k saw it, and was too large to copy. "
                "Run choose_k again, or use predict on the rows as they are now."
            )
