"""How many clusters? One answer for k-means, with its confidence, reasons and pictures."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from whichk.engines import forks as _forks  # noqa: F401

if TYPE_CHECKING:
    from whichk.choose import choose_k as choose_k
    from whichk.estimator import AutoKMeans as AutoKMeans
    from whichk.fitting.kmeans import sweep as sweep
    from whichk.methods import hopkins as hopkins
    from whichk.methods import score as score
    from whichk.methods import silhouette_samples as silhouette_samples
    from whichk.methods import silhouette_score as silhouette_score
    from whichk.result.drift import DriftWarning as DriftWarning
    from whichk.result.model import load as load
    from whichk.result.result import Result as Result

__version__ = "0.2.0"

# Loaded on first use, so that `import whichk` and `whichk --help` do not wait for NumPy or Numba.
_HOMES = {
    "AutoKMeans": "estimator",
    "DriftWarning": "result.drift",
    "Result": "result.result",
    "choose_k": "choose",
    "hopkins": "methods",
    "load": "result.model",
    "score": "methods",
    "silhouette_samples": "methods",
    "silhouette_score": "methods",
    "sweep": "fitting.kmeans",
}
_SUBPACKAGES = ("data", "datasets", "methods", "plots")
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"whichk.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'whichk' has no attribute {name!r}")
    return getattr(import_module(f"whichk.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, *_SUBPACKAGES]
