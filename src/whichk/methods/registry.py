"""The methods by name, and running a set of them."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from traceback import walk_tb
from typing import Any

import numpy as np

from whichk.data.table import as_several
from whichk.engines.threads import Workers
from whichk.fitting.study import Study
from whichk.methods.custom import Score
from whichk.methods.elbow import Elbow
from whichk.methods.gabriel import Gabriel
from whichk.methods.gap import BriefGap, Gap
from whichk.methods.indices import INDICES
from whichk.methods.information import AIC, BIC, ICL
from whichk.methods.prediction import BriefPredictionStrength, PredictionStrength
from whichk.methods.protocol import CannotRun, Curve, Method
from whichk.methods.silhouette import BriefSilhouette, Silhouette
from whichk.methods.stability import (
    Bootstrap,
    CrossValidation,
    Stability,
)
from whichk.methods.tendency import Hopkins
from whichk.methods.wcss_indices import FK, Hartigan, Jump, KrzanowskiLai

_METHODS: tuple[Method, ...] = (
    Elbow(),
    Silhouette(),
    Silhouette(macro=True, name="macro_silhouette"),
    Gap(),
    AIC(),
    BIC(),
    AIC(mixture="full", name="mixture_aic"),
    BIC(mixture="full", name="mixture_bic"),
    ICL(),
    PredictionStrength(),
    Stability(),
    Bootstrap(),
    CrossValidation(),
    Gabriel(),
    *INDICES,
    Hartigan(),
    KrzanowskiLai(),
    Jump(),
    FK(),
    Hopkins(),
)
NAMES = tuple(method.name for method in _METHODS)
# These are shown beside the verdict rather than deciding k, so they do no more than their picks need.
_BRIEF: tuple[Method, ...] = (Elbow(), BriefSilhouette(), BriefGap(), AIC(), BIC(), BriefPredictionStrength())
DEFAULT = tuple(method.name for method in _BRIEF)
_BY_NAME = dict(zip(NAMES, _METHODS, strict=True))
_BY_NAME["xie_beni"] = _BY_NAME["ray_turi"]  # equal on hard labels, so they must not count twice


def resolve(methods: Any = None) -> list[Method]:
    """Methods from names, configured instances, objects of the `Method` protocol or plain functions.

    Takes one or several; None is the default set. One that is given twice runs once.
    """
    found: dict[str, Method] = {}
    for method in map(_resolve_one, _BRIEF if methods is None else as_several(methods)):
        if found.setdefault(method.name, method) != method:
            raise ValueError(f"methods has two called {method.name!r}. Give one another name, with name=.")
    if not found:
        raise ValueError("methods is empty. Name at least one, or pass None for the default set.")
    return list(found.values())


def _resolve_one(method: Any) -> Method:
    if isinstance(method, str):
        name = method.strip().lower().replace("-", "_")
        if name not in _BY_NAME:
            close = get_close_matches(name, NAMES, 1)
            way_out = f"Did you mean {close[0]!r}?" if close else f"Use one of: {', '.join(NAMES)}."
            raise ValueError(f"There is no method called {method!r}. {way_out}")
        return _BY_NAME[name]
    if isinstance(method, type):
        raise TypeError(f"methods holds the class {method.__name__}. Pass an instance: {method.__name__}().")
    if isinstance(method, Method) and isinstance(method.name, str):
        return method
    if callable(method):
        return Score(method)
    raise TypeError(
        f"methods holds {method!r}. Pass a name, a function of (points, labels), "
        "or an object with a `name` string and `evaluate(study)`."
    )


def evaluate(methods: Sequence[Method], study: Study) -> tuple[dict[str, Curve], dict[str, str]]:
    """The curve of each method that can run, and the reason for each that cannot."""
    if not study.wcss[0] > 0:
        return {}, {method.name: "All rows are the same." for method in methods}

    def attempt(method: Method) -> Curve | Exception:
        try:
            return _checked(method.evaluate(study), method.name, study)
        except Exception as error:
            if any(frame.f_code is Workers.report.__code__ for frame, _ in walk_tb(error.__traceback__)):
                raise  # the progress function cancels the work
            return error

    def announced(method: Method) -> Curve | Exception:
        study.workers.report(f"Scoring: {method.name.replace('_', ' ')}")
        return attempt(method)

    # The default methods are too brief to keep the threads busy one at a time.
    study.workers.report("Scoring")
    outcomes = study.workers.map(attempt, methods) if tuple(methods) == _BRIEF else map(announced, methods)
    curves, skipped, failures = {}, {}, []
    for method, outcome in zip(methods, outcomes, strict=True):
        if isinstance(outcome, Curve):
            curves[method.name] = outcome
        elif isinstance(outcome, CannotRun):
            skipped[method.name] = str(outcome)
        else:
            skipped[method.name] = f"It failed with {type(outcome).__name__}: {str(outcome).rstrip('.')}."
            failures.append(outcome)
    if failures and not curves:  # there is no answer to save, and the traceback helps
        raise failures[0]
    return curves, skipped


def _checked(curve: Curve, name: str, study: Study) -> Curve:
    """Catch the slips of a user's method here, rather than in a plot."""
    if not isinstance(curve, Curve):
        raise TypeError(f"The method {name!r} must return a Curve, not {type(curve).__name__}.")
    scores = np.asarray(curve.scores, float)
    errors = None if curve.errors is None else np.asarray(curve.errors, float)
    if scores.shape != study.ks.shape or (errors is not None and errors.shape != scores.shape):
        raise ValueError(f"The method {name!r} must give {len(study.ks)} values, one for each of study.ks.")
    if curve.pick is not None and curve.pick not in study.allowed:
        raise ValueError(f"The method {name!r} picked k={curve.pick!r}. Pick one of study.allowed, or None.")
    pick = None if curve.pick is None else int(curve.pick)
    # A user's method is known only by its pick. No method prefers a k that it compared with no other.
    favourite = curve.favourite or (pick if len(study.allowed) > 1 else None)
    favourite = favourite if np.count_nonzero(~np.isnan(scores)) > 1 or len(study.allowed) > 1 else None
    return replace(
        curve, scores=scores, errors=errors, pick=pick, favourite=favourite, title=curve.title or name
    )
