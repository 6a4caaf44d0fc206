"""The evidence as a table for the network: a row for each space and k, which also looks at its rivals."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from whichk.verdict.contrasts import CONTRASTED_KS, CONTRASTS
from whichk.verdict.evidence import Measured

Block = tuple[Sequence[str], str, np.ndarray]  # names, an ending for them, and a row of values for each
SPACES = ("none", "log", "within", "range")
# Higher is better for these, so each is also compared with its best at other k and in other spaces.
RANKED = (
    *("silhouette", "macro_silhouette", "worst_silhouette", "beyond_gaussian", "elbow", "sharp_elbow"),
    *("depth", "surprise", "own_depth", "own_surprise", "separation"),
    *("mean_depth", "mean_surprise", "mean_separation", "stability", "worst_stability"),
    *(
        "hill_match_0",
        "hill_match_1",
        "hill_match_2",
        "spectral_match",
        "eigen_ratio",
        "eigen_step",
        "axis_step",
    ),
    *("near_unlinked", "usual_unlinked", "far_unlinked", "tidied_unlinked", "tidied_mean_unlinked"),
    *("usual_below_chance", "tidied_below_chance", "usual_modularity", "far_modularity", "tidied_modularity"),
    *("balance", "mean_balance", "consensus", "best_consensus"),
    *("closest", "closest_merge", "elbow_size", "sharp_elbow_size"),
)
FITS = ("alike_fit", "round_fit", "free_fit", "variance_ratio", "sharp_variance_ratio")  # within a space only
COUNTS = ("islands", "faint_islands", "own_islands")
PLAIN = (
    *("guided", "smallest", "evenness", "largest", "radius_ratio", "widest", "stretch", "flatness", "tails"),
    *("best_depth", "best_surprise", "best_separation", "mean_own_depth", "mean_own_surprise"),
    *("near_sealed", "far_sealed", "tidied_sealed", "usual_worst_sealed", "tidied_worst_sealed"),
    *("far_mean_unlinked", "kept", "worst_kept", "nested", "worst_nested", "alignment", "eigenvalue"),
    *("drop", "sharp_drop"),
)
AROUND = ("depth", "surprise", "separation", "tidied_unlinked", "worst_stability", "drop", "sharp_drop")
FINER = (
    "flatness",
    "stretch",
    "usual_sealed",
    *COUNTS,
    "silhouette",
    "mean_depth",
    "tails",
    "beyond_gaussian",
)
MEASURED = tuple(dict.fromkeys((*RANKED, *FITS, *COUNTS, *PLAIN, *FINER, "log_wcss", "log_sharp_wcss")))
# These change less and less as k grows, so their steps are multiplied by it.
SHRINKING = np.array(
    [name in FITS or name.endswith(("silhouette", "modularity", "gaussian")) for name in RANKED + FITS]
)
AGAINST_OTHER_KS = ("_rise", "_fall", "_over_later", "_behind")
LEAST_EIGENVALUE, FINER_K = 0.002, 12


class Candidates(NamedTuple):
    """The rows of each space in turn, from k = 1 up."""

    names: tuple[str, ...]
    values: np.ndarray  # (candidates, names) float32; NaN where a figure is undefined
    ks: np.ndarray
    spaces: np.ndarray  # the position of each candidate's space

    def column(self, name: str) -> np.ndarray:
        return self.values[:, self.names.index(name)]

    def take(self, rows: np.ndarray) -> "Candidates":
        return Candidates(self.names, self.values[rows], self.ks[rows], self.spaces[rows])


def candidate_table(spaces: Sequence[Measured]) -> Candidates:
    blocks = [list(_within_space(measured)) for measured in spaces]
    values = np.hstack([np.vstack([block for *_, block in own], dtype=np.float32) for own in blocks])
    names = _names(tuple((tuple(stems), ending) for stems, ending, _ in blocks[0]))
    ks, ranked = values[names.index("k")], values[: len(RANKED)]
    best = np.fmax.reduce(ranked, axis=1, keepdims=True)
    counted = ("clear_k", "faint_k", "islands_most", "hills_1", "hills_2")
    most = np.fmax.reduce(values[[names.index(name) for name in counted]], axis=1, keepdims=True)
    ks = ks.astype(int)
    behind = values[names.index(f"{RANKED[0]}_behind") :][: len(RANKED)]
    names += _names(
        ((RANKED, "_best"), (RANKED, "_behind_all"), (RANKED, "_usually_behind"), (counted, "_all_over_k"))
    )
    across = [np.broadcast_to(best, ranked.shape), best - ranked, _mean_at_k(behind, ks), most - ks]
    values = np.vstack([values, *across], dtype=np.float32)
    return Candidates(names, np.ascontiguousarray(values.T), ks, np.cumsum(ks == 1) - 1)


def with_contrasts(table: Candidates, spaces: Sequence[Measured]) -> Candidates:
    """The rows of `table` up to `CONTRASTED_KS`, with the figures that go column by column too."""
    table, blocks = table.take(table.ks <= CONTRASTED_KS), []
    for measured in spaces:
        curves = _unskipped(measured, CONTRASTS)[:, :CONTRASTED_KS]
        blocks.append(np.vstack([curves, *_against_other_ks(curves, 1)]))
    values = np.hstack(blocks)
    own = values[: len(CONTRASTS)]
    across = [np.fmax.reduce(own, axis=1, keepdims=True) - own, own - _mean_at_k(own, table.ks)]
    endings = ("", *AGAINST_OTHER_KS, "_behind_all", "_over_other_spaces")
    return table._replace(
        names=table.names + _names(tuple((CONTRASTS, ending) for ending in endings)),
        values=np.hstack([table.values, np.vstack([values, *across]).T], dtype=np.float32),
    )


def summary_row(table: Candidates, row: int, spaces: Sequence[Measured]) -> Candidates:
    """What tells one kind of table from another: the chosen fit's features, and a much finer fit's."""
    measured, one = spaces[table.spaces[row]], slice(row, row + 1)
    place = min(len(measured.ks), FINER_K) - 1
    finer = measured.stacked(FINER)[None, :, place].astype(np.float32)
    names = table.names + _names(((FINER, "_finer"),))
    return Candidates(names, np.c_[table.values[one], finer], table.ks[one], table.spaces[one])


@cache
def _names(blocks: tuple[tuple[tuple[str, ...], str], ...]) -> tuple[str, ...]:
    return tuple(stem + ending for stems, ending in blocks for stem in stems)


def _within_space(measured: Measured) -> Iterator[Block]:
    curves, overall = _at_every_k(measured), measured.overall
    top = len(curves["log_wcss"])
    ks, n = np.arange(1.0, top + 1), overall["rows"]

    def stacked(names: Sequence[str]) -> np.ndarray:
        return np.array([curves[name] for name in names])

    yield RANKED, "", stacked(RANKED)
    compared = _against_other_ks(stacked(RANKED + FITS), np.where(SHRINKING[:, None], ks, 1))
    for ending, block in zip(AGAINST_OTHER_KS, compared, strict=True):
        yield RANKED + FITS, ending, block
    yield PLAIN, "", (plain := stacked(PLAIN))
    yield PLAIN, "_next", _shifted(plain, 1)
    yield AROUND, "_before", _shifted(around := stacked(AROUND), -1)
    yield AROUND, "_after_next", _shifted(around, 2)
    yield AROUND, "_later", _later(around)
    counts = stacked(COUNTS)
    for step in (0, 1, 2, 4):
        yield COUNTS, f"_{step}_over_k", _shifted(counts, step) - ks
    yield COUNTS, "_later_over_k", _later(counts) - ks
    judged = np.nan_to_num(counts[:, measured.ks - 1]).astype(int)
    yield COUNTS, "_plateau", np.array([np.bincount(row, minlength=top + 1)[1:] for row in judged])
    levels = {f"hills_{level}": overall[f"hills_{level}"] for level in range(3)} | {
        "clear_k": measured.ks[judged[0] == measured.ks].max(initial=1),
        "faint_k": measured.ks[judged[1] == measured.ks].max(initial=1),
    }
    yield tuple(levels), "_over_k", np.array(list(levels.values()))[:, None] - ks
    whole = {**overall, **levels, "islands_most": judged[0].max()}
    whole |= {f"is_{space}": measured.space == space for space in SPACES}
    yield tuple(whole), "", np.array(list(whole.values()), float)[:, None].repeat(top, axis=1)
    own = {
        "k": ks,
        "rows_each": n / ks,
        "rows_per_column": n / ks / overall["columns"],
        "explained": curves["log_wcss"][0] - curves["log_wcss"],
        "sharp_explained": curves["log_sharp_wcss"][0] - curves["log_sharp_wcss"],
        "probed_ratio": np.log(overall["probed"] / ks) if overall["probed"] else ks * np.nan,
        "is_one": ks == 1,
        "is_two": ks == 2,
        "is_last": ks == top,
        "is_skipped": np.bincount(measured.ks)[1:] == 0,
    }
    yield tuple(own), "", np.array(list(own.values()))


def _unskipped(measured: Measured, names: Sequence[str]) -> np.ndarray:
    """These curves, drawn straight across any k that were skipped."""
    top, values = measured.ks[-1], measured.stacked(names)
    if top == len(measured.ks):
        return values
    place = np.interp(np.arange(1, top + 1), measured.ks, np.arange(len(measured.ks)))
    low, high = np.floor(place).astype(int), np.ceil(place).astype(int)
    return values[:, low] + (values[:, high] - values[:, low]) * (place - low)


def _at_every_k(measured: Measured) -> dict[str, np.ndarray]:
    """The measured curves, and those that follow from them."""
    top, values = measured.ks[-1], _unskipped(measured, MEASURED)
    ks = np.arange(1, top + 1)
    curves, n = dict(zip(MEASURED, values, strict=True)), measured.overall["rows"]
    for kind in ("", "sharp_"):
        log_wcss = curves[f"log_{kind}wcss"]
        drop = _shifted(log_wcss, -1) - log_wcss
        later, floor = _shifted(drop, 1), 0.02 / ks
        between = np.expm1(np.maximum(log_wcss[0] - log_wcss, 1e-9))
        curves[f"{kind}drop"], curves[f"{kind}elbow_size"] = drop * ks, (drop - later) * ks
        curves[f"{kind}elbow"] = np.log(np.maximum(drop, floor) / np.maximum(later, floor))
        curves[f"{kind}variance_ratio"] = np.log(
            between * np.maximum(n - ks, 1) / np.where(ks > 1, ks - 1, np.nan)
        )
    # k groups leave k eigenvalues of the graph near 0, and stand out on k - 1 principal axes.
    eigenvalues, variances = np.full((2, top + 1), np.nan)
    eigenvalues[: len(measured.spectrum)] = measured.spectrum[: top + 1] + LEAST_EIGENVALUE
    variances[1 : len(measured.variances) + 1] = measured.variances[:top]
    curves["eigenvalue"], curves["eigen_step"] = np.log(eigenvalues[:-1]), np.diff(eigenvalues)
    curves["eigen_ratio"], curves["axis_step"] = np.diff(np.log(eigenvalues)), -np.diff(np.log(variances))
    return curves


def _against_other_ks(curves: np.ndarray, scale: np.ndarray | int) -> list[np.ndarray]:
    """A block for each of `AGAINST_OTHER_KS`. `scale` multiplies the steps to the next k."""
    steps = [(curves - _shifted(curves, step)) * scale for step in (-1, 1)]
    return [*steps, curves - _later(curves), np.fmax.reduce(curves, axis=1, keepdims=True) - curves]


def _mean_at_k(curves: np.ndarray, ks: np.ndarray) -> np.ndarray:
    """For each candidate, the mean over the spaces at its k."""
    at_k = ks == np.arange(1, ks.max() + 1)[:, None]
    return (np.nan_to_num(curves) @ at_k.T / at_k.sum(axis=1))[:, ks - 1]


def _shifted(curves: np.ndarray, step: int) -> np.ndarray:
    """The value at k + step."""
    padded = np.full((*curves.shape[:-1], curves.shape[-1] + 8), np.nan)
    padded[..., 4:-4] = curves
    return padded[..., 4 + step : 4 + step + curves.shape[-1]]


def _later(curves: np.ndarray) -> np.ndarray:
    """The highest value at any larger k."""
    return _shifted(np.fmax.accumulate(curves[:, ::-1], axis=1)[:, ::-1], 1)
