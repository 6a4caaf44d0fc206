"""AIC, BIC and ICL: the likelihood of a model of the clusters, less a charge for its parameters."""

from dataclasses import dataclass

import numpy as np

from whichk.fitting.study import Study
from whichk.methods import rules
from whichk.methods.mixtures import COVARIANCES, Likelihoods, mixture_likelihoods
from whichk.methods.protocol import Curve
from whichk.methods.subsample import check_max_rows


@dataclass(frozen=True, kw_only=True)
class _Criterion:
    mixture: str | None = None
    max_rows: int | None = None

    def __post_init__(self) -> None:
        if self.mixture is not None:
            rules.check_choice("mixture", self.mixture, COVARIANCES)
        check_max_rows(self.max_rows)

    def _likelihoods(self, study: Study) -> Likelihoods:
        if self.mixture:
            return mixture_likelihoods(study, self.mixture, self.max_rows)
        return kmeans_likelihoods(study)

    def _curve(self, study: Study, model: Likelihoods, penalty: np.ndarray, title: str, caveat: str) -> Curve:
        scores = study.over_ks((penalty - 2 * model.log_likelihood)[study.fitted - 1], study.fitted)
        return Curve(
            scores,
            **rules.best_of(-scores, study),
            title=f"{title} of Gaussian mixtures" if self.mixture else title,
            reading=f"It weighs the fit against the number of parameters, and lower is better. {caveat}",
            notes=model.notes,
            details={"best": "min", "log_likelihood": model.log_likelihood, "parameters": model.parameters},
        )


@dataclass(frozen=True, kw_only=True)
class AIC(_Criterion):
    """Akaike's criterion, 2p - 2L; lower is better. Its options are those of `BIC`."""

    name: str = "aic"

    def evaluate(self, study: Study) -> Curve:
        model = self._likelihoods(study)
        return self._curve(
            study, model, 2 * model.parameters, "AIC", "Its light charge leans to too many clusters."
        )


@dataclass(frozen=True, kw_only=True)
class BIC(_Criterion):
    """Schwarz's criterion, p ln n - 2L; lower is better. It can answer k = 1.

    The default model is k-means itself: round Gaussians of one variance, with hard labels.

    Parameters
    ----------
    mixture : str, optional
        Fit Gaussian mixtures instead, with "tied_spherical", "spherical", "diag", "tied" or "full"
        covariances.
    max_rows : int, optional
        The size of the mixtures' sample.
    """

    name: str = "bic"

    def evaluate(self, study: Study) -> Curve:
        model = self._likelihoods(study)
        caveat = "It splits clusters that do not have the shape of its model."
        return self._curve(study, model, model.parameters * np.log(model.n_rows), "BIC", caveat)


@dataclass(frozen=True, kw_only=True)
class ICL(_Criterion):
    """The BIC of Gaussian mixtures, plus a charge for their overlap (Biernacki, Celeux & Govaert 2000)."""

    mixture: str | None = "full"
    name: str = "icl"

    def evaluate(self, study: Study) -> Curve:
        model = self._likelihoods(study)
        penalty = model.parameters * np.log(model.n_rows) + 2 * model.overlap
        return self._curve(
            study, model, penalty, "ICL", "Unlike BIC it also charges for clusters that overlap."
        )


def kmeans_likelihoods(study: Study) -> Likelihoods:
    wcss, n, d = rules.kmeans_wcss(study), rules.counted_rows(study), rules.dimensions(study)
    freedom = d * np.where(study.ks < n, n - study.ks, np.nan)
    shares = np.array([sizes[sizes > 0] @ np.log(sizes[sizes > 0] / n) for sizes in study.inliers.sizes])
    log_likelihood = shares - n * d / 2 * np.log(2 * np.pi * wcss / freedom) - freedom / 2
    return Likelihoods(log_likelihood, study.ks * (d + 1.0), np.zeros(len(wcss)), n)
