"""The object that users hold."""

from typing import TYPE_CHECKING, Any

from whichk.data.output import FilePath
from whichk.findings import Findings
from whichk.model import Model
from whichk.views import export, text

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Result(Findings):
    """What `choose_k` found. Print it for a summary.

    Attributes
    ----------
    k, confidence, structure, candidates, segments, reasons, notes
        The answer, why, and what was done to the data.
    labels, centers, sizes, silhouettes, diagnostics, profiles
        The clusters at `k`. `at(k)` gives the same result at another k, and `cut` at `segments`.
    ks, wcss, variance_explained, scores, errors, picks, support, skipped
        The curves over k, and what each method makes of them.
    columns, features, rows, scale, metric, strays
        What was clustered.
    """

    def table(self) -> Any:
        """All curves as a pandas frame indexed by k. Without pandas, a Polars frame with a column `k`."""
        return export.curves_frame(self)

    def to_json(self) -> str:
        """The answer, the curves and the clusters as strict JSON: null stands for an undefined score."""
        return export.as_json(self)

    def to_html(self, path: FilePath) -> None:
        """Write the full report as one self-contained page."""
        from whichk.report import write_report

        write_report(self, path)

    def plot(self) -> "Figure":
        """The main curves and the clusters in one Matplotlib figure. `whichk.plots` has each on its own."""
        from whichk.plots import overview

        return overview(self)

    def save(self, path: FilePath) -> None:
        """Write the columns, the transform and the centres for each k as JSON, for `whichk.load`."""
        if not self.study.fitter.is_kmeans:
            raise ValueError(
                "A saved model gives each row its nearest centre, which is not what the clusterer does. "
                "Pickle the result instead."
            )
        centers = {k: fit.centers for k, fit in self.fits.by_k.items()}
        model = Model(self.k, self.segments, self.data.schema, self.fits.space, centers)
        model.save(path, inputs=[self.input_path])

    def __repr__(self) -> str:
        return text.summary(self)

    def _repr_html_(self) -> str:
        from whichk.views import notebook

        return notebook.cell(self)
