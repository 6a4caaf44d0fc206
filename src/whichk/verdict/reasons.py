"""The verdict in plain sentences, each drawn from what was measured."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from whichk.fitting.study import Study
from whichk.fitting.valleys import find_valleys
from whichk.methods import Curve, quality
from whichk.request import Request
from whichk.verdict.decision import Verdict, coarser_levels
from whichk.verdict.evidence import Evidence
from whichk.verdict.network import Opinion
from whichk.wording import counted, joined, percent

_CALLED = {"aic": "AIC", "bic": "BIC", "icl": "ICL", "elbow": "the elbow", "gap": "the gap statistic"}
_CALLED["silhouette"] = "the silhouette"
FAINT = 0.3  # the depth of a dip that is worth a mention
_JOINED = ("touch", "only a faint gap parts", "a clear gap parts")
_CUT = ("where there is no gap", "along a faint gap", "along a clear gap")
_CAN_SAY_ONE = ("gap", "aic", "bic", "icl", "prediction_strength", "gabriel", "hartigan", "jump", "f_k")


class Reasons:
    def __init__(
        self, verdict: Verdict, opinion: Opinion, evidence: Evidence, study: Study, request: Request
    ) -> None:
        self._verdict, self._opinion, self._evidence = verdict, opinion, evidence
        self._study, self._request = study, request

    def sentences(self, curves: Mapping[str, Curve]) -> list[str]:
        return [*self._constraints(), *self._finding(curves), *self._runner_up(), *self._methods(curves)]

    def _constraints(self) -> Iterator[str]:
        best, allowed = self._opinion.k, self._request.allowed
        if best in (1, self._verdict.k) or self._verdict.structure == "other_shape":
            return
        points = f"The evidence points to k = {best}"
        if best in self._study.allowed:
            yield f"{points}, but the methods overrule it, since they were asked to decide."
        elif allowed is None or best in allowed:
            yield f"{points}, but its cluster sizes break your limits, which overrule it."
        elif best > allowed[-1] and len(allowed) > 1:
            yield f"The range of k looks too short. {points}, beyond {allowed[-1]}."
        else:
            yield f"{points}, which lies outside the allowed values; they overrule it."

    def _finding(self, curves: Mapping[str, Curve]) -> Iterator[str]:
        verdict, study = self._verdict, self._study
        if verdict.structure == "other_shape":
            yield (
                "The rows form groups that k-means cannot trace, such as rings, spirals or chains: "
                "its borders run through dense regions."
                + " Try HDBSCAN or spectral clustering."
                * study.fitter.is_kmeans
            )
        elif len(study.ks) == 1 and study.wcss[0] == 0:
            yield "All rows are the same, so there is nothing to part."
        elif self._opinion.k == 1:
            hedge = "convincingly " if self._opinion.by_k[0] < 0.9 else ""
            yield (
                f"No k {hedge}parts the rows along gaps: as far as the evidence shows, "
                "they are one population, with no natural clusters."
            )
        elif verdict.k > 1:
            yield self._gaps(verdict.k, curves)
        if verdict.structure == "none" and (cut := verdict.segments) > 1:
            sizes = study.sizes[cut - 1] / study.n_rows
            yield (
                f"To segment the rows anyway, k = {cut} is the best practical cut: it explains "
                f"{percent(1 - study.wcss[cut - 1] / study.wcss[0])} of the variance, "
                f"with {percent(sizes.min())} to "
                f"{percent(sizes.max())} of the rows in a segment."
            )

    def _gaps(self, k: int, curves: Mapping[str, Curve]) -> str:
        pairs, parted, depth = self._valleys(k)
        width = curves["silhouette"].scores[k - 1] if "silhouette" in curves else np.nan
        score = (
            f" The mean silhouette is {width:.2f}, which is {quality(width)}." if np.isfinite(width) else ""
        )
        if parted.all() or self._verdict.structure == "clear":
            a, b = pairs[depth.argmin()]
            where = "between the two" if k == 2 else f"even between the closest, {a} and {b},"
            return (
                f"At k = {k} a gap parts each cluster from its neighbours: {where} "
                f"the density falls by {percent(depth.min())}.{score}"
            )
        (a, b), others = pairs[~parted][depth[~parted].argmin()], int((~parted).sum()) - 1
        more = f", as do {counted(others, 'other pair')}" if others > 1 else ", as does another pair" * others
        return f"At k = {k}, clusters {a} and {b} touch with no clear gap between them{more}.{score}"

    def _runner_up(self) -> Iterator[str]:
        k, top = self._verdict.k, len(self._study.ks)
        if self._verdict.structure in ("none", "other_shape"):
            return
        rivals = [other for other, _ in self._verdict.candidates[1:2]] or [k - 1] * (k > 2)
        for other in rivals + [k + 1] * (k < top and max(rivals, default=0) < k):
            if other == 1:
                yield f"The chance that the rows are one population is {percent(self._opinion.by_k[0])}."
            elif other in coarser_levels(self._evidence, k) and k - other > 1:
                yield f"They gather into {other} larger groups, so k = {other} is right at a coarser level."
            elif sentence := self._difference(k, other):
                yield sentence

    def _difference(self, k: int, other: int) -> str:
        """What the partition at `other` does to the clusters at `k`."""
        fine, coarse = max(k, other), min(k, other)
        table = np.zeros((fine, coarse))
        np.add.at(table, (self._study.labels_at(fine), self._study.labels_at(coarse)), self._study.weights)
        parent = table.argmax(axis=1)
        pairs, parted, depth = self._valleys(fine)
        siblings = np.flatnonzero(parent[pairs[:, 0]] == parent[pairs[:, 1]])
        if not len(siblings):
            return ""
        pair = siblings[depth[siblings].argmax()]
        (a, b), gap = pairs[pair], 2 if parted[pair] else int(depth[pair] > FAINT)
        if other < k:
            return f"k = {other} joins clusters {a} and {b}, which {_JOINED[gap]}."
        return f"k = {other} cuts cluster {parent[a]} {_CUT[gap]}."

    def _methods(self, curves: Mapping[str, Curve]) -> Iterator[str]:
        k, picks = self._verdict.k, {name: curve.pick for name, curve in curves.items()}
        backers = [name for name, pick in picks.items() if pick == k]
        if len(picks) == 1 and self._request.by_vote:
            name = _joined(list(picks))
            yield f"k = {k} is the pick of {name}." if backers else f"There is no pick from {name}."
            return
        if not picks or len(self._study.allowed) == 1 or (self._verdict.structure == "none" and k > 1):
            return
        yield f"{len(backers)} of {len(picks)} methods back k = {k}" + (
            f": {_joined(backers)}." if backers else "."
        )
        if self._verdict.structure == "other_shape":
            return
        dissent: dict[str, list[str]] = {}
        for name, pick in picks.items():
            if pick is not None and pick != k and (why := self._why(name, pick, curves[name])):
                dissent.setdefault(why, []).append(name)
        for why, names in dissent.items():
            said = " and ".join(dict.fromkeys(str(picks[name]) for name in names))
            who = _joined(names)
            yield f"{who[0].upper()}{who[1:]} {'says' if len(names) == 1 else 'say'} {said}: {why}."

    def _why(self, name: str, pick: int, curve: Curve) -> str:
        k, wcss = self._verdict.k, self._study.wcss
        if name in ("aic", "bic") and pick > k:
            return "a model of round, equally wide clusters gains by cutting up any other shape"
        if k == 1:
            if name in _CAN_SAY_ONE:
                return "skew, tails or rounding can pass for clusters in such a test"
            return "such rules find a best k even where there are no clusters"
        if name == "elbow" and pick < k:
            first = (wcss[0] - wcss[pick - 1]) / (wcss[0] - wcss[k - 1])
            return f"{pick} clusters give {percent(first)} of the fall in WCSS, which hides the later steps"
        if name == "silhouette" and pick < k:
            there, here = curve.scores[[pick - 1, k - 1]]
            return f"it favours wide gaps over narrow ones ({there:.2f} against {here:.2f})"
        if name == "gap" and pick < k and curve.scores[k - 1] > curve.scores[pick - 1]:
            return f"its rule stops at the first plateau, though the gap is higher at {k}"
        if name == "prediction_strength" and pick < k and np.isfinite(curve.scores[k - 1]):
            return (
                f"at {k}, a refit keeps just {percent(curve.scores[k - 1])} of one cluster's pairs together"
            )
        if pick > 1:
            return self._difference(k, pick).replace(f"k = {pick}", "that", 1).removesuffix(".")
        return "the clusters are too close together for it to tell from one population"

    def _valleys(self, k: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Neighbouring clusters as the result numbers them, whether a gap parts them, and its depth."""
        core = self._evidence.core
        labels = self._study.labels_at(k)[core.rows].astype(np.intp)
        found = find_valleys(core.points, labels, k)
        is_stray = (np.bincount(labels, minlength=k)[found.pairs] < 2).any(
            axis=1
        )  # far off, so not in the core
        return found.pairs, found.parted | is_stray, np.where(is_stray, 1, found.depth[:, 0])


def _joined(names: Sequence[str]) -> str:
    return joined([_CALLED.get(name, name.replace("_", " ")) for name in names])
