"""Ways to judge each k. Pass their names, or configured instances, as `choose_k(X, methods=...)`."""

from whichk.fitting.study import Study
from whichk.methods.custom import Score
from whichk.methods.diagnostics import Diagnostics, diagnose
from whichk.methods.elbow import Elbow
from whichk.methods.gabriel import Gabriel
from whichk.methods.gap import Gap
from whichk.methods.information import AIC, BIC, ICL
from whichk.methods.prediction import PredictionStrength
from whichk.methods.protocol import CannotRun, Curve, Method
from whichk.methods.registry import DEFAULT, NAMES, evaluate, resolve
from whichk.methods.scoring import hopkins, score, silhouette_samples, silhouette_score
from whichk.methods.silhouette import QUALITY_BANDS, Silhouette, quality
from whichk.methods.stability import (
    Bootstrap,
    CrossValidation,
    Stability,
    cluster_stability,
)
from whichk.methods.tendency import Hopkins
from whichk.methods.wcss_indices import FK, Hartigan, Jump, KrzanowskiLai

__all__ = [
    "AIC",
    "BIC",
    "DEFAULT",
    "FK",
    "ICL",
    "NAMES",
    "QUALITY_BANDS",
    "Bootstrap",
    "CannotRun",
    "CrossValidation",
    "Curve",
    "Diagnostics",
    "Elbow",
    "Gabriel",
    "Gap",
    "Hartigan",
    "Hopkins",
    "Jump",
    "KrzanowskiLai",
    "Method",
    "PredictionStrength",
    "Score",
    "Silhouette",
    "Stability",
    "Study",
    "cluster_stability",
    "diagnose",
    "evaluate",
    "hopkins",
    "quality",
    "resolve",
    "score",
    "silhouette_samples",
    "silhouette_score",
]
