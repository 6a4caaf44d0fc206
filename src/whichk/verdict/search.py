"""Which scalings and which k to judge, and how many draws of the evidence the answer needs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from whichk.data.columns.space import Space
from whichk.engines.threads import Workers
from whichk.fitting.sample import Sample
from whichk.verdict.cut import has_sure_lead
from whichk.verdict.draw import CORE_ROWS, PILOT_ROWS, Draw, past, side_by_side, top_for
from whichk.verdict.evidence import Evidence
from whichk.verdict.network import LIKELY, Opinion, pooled, weigh
from whichk.verdict.view import View

WORTH_WIDENING = 0.08  # the probability of a k too near the top to be judged, or beyond it
SURE_OF_PILOT, SURE_OF_ONE_DRAW = 0.98, 0.93
CLOSE_CALL = 0.2  # the probability of other k, from which units are wholly distrusted
FIRM_VOTE = (0.35, 0.6)  # the probability of its best k, over which such a vote comes to count in full
UNIT_COLUMNS = 12  # more columns that are alike as given were most likely measured alike
FEWEST_ON_A_CURVE = 30
FEW, LIKELY_ON_A_MAP = 6, 0.5
POOLS = (4, 8, 16, 32)  # draws, after each of which the pooling may stop
SETTLED_CONFIDENCE = 0.03  # the standard error of its probability
REDRAWN_SHARE, FEWEST_REDRAWN = 0.9, 60  # of a small table's rows: chance features of a few rows then fade
POOLING_WORK = 1.5e9  # about half a second of one core; see `_work`
AS_GOOD = 0.01  # in quality, within which the plainer scaling is taken
RIVAL_SHARE, SAME_CLUSTERS = 0.05, 0.995  # of the likeliest scaling's probability; a Jaccard index
PLAINEST_FIRST = ("none", "standard", "robust", "log", "range", "within")


class Search(NamedTuple):
    opinion: Opinion  # pooled over the draws
    scalings: list[str]  # the names of the opinion's spaces
    evidence: Evidence  # of the first draw, in the space that is clustered
    n_draws: int
    is_adrift: bool  # whether the best k is mere luck, so that a practical cut must serve
    stopped_short: bool  # whether more clusters are likely than could be judged


def search(sample: Sample, spaces: Sequence[Space], seed: int, workers: Workers) -> Search:
    """The allowed k play no part, so that no range can change the probabilities."""
    workers.report("Looking for groups")
    draw, opinion = _first_draw(sample, spaces, seed, workers)
    views, opinions = draw.views, [opinion]
    if not _is_plain(draw, opinions[0]):
        if draw.size < min(CORE_ROWS, len(views[0].rows)):
            draw, top = Draw(views, CORE_ROWS, seed, 1, workers), top_for(opinions[0].k)
            opinions = [_widened(draw, max(top, draw.first_top), workers)]
        if opinions[0].near[opinions[0].k - 1] < SURE_OF_ONE_DRAW:
            opinions = _pool(draw, opinions[0], seed, workers)
    opinion = pooled(opinions)
    # Places are served by the nearest centre whatever their shape, and a few distinct rows trace no curve.
    if views[0].space.in_km or views[0].n_distinct < FEWEST_ON_A_CURVE:
        opinion = opinion._replace(other_shape=0.0)
    is_adrift = _is_adrift(opinion, views[0].space)
    evidence = draw.evidence[views[-1] if opinion.k == 1 or is_adrift else _best_view(draw, opinion)]
    evidence.judge({opinion.k} - evidence.labels.keys())
    stopped_short = _beyond(opinion) > 0.5 and opinion.k > 1 and evidence.top < evidence.view.n_distinct
    return Search(
        opinion, [view.space.name for view in draw.views], evidence, len(opinions), is_adrift, stopped_short
    )


def _first_draw(sample: Sample, spaces: Sequence[Space], seed: int, workers: Workers) -> tuple[Draw, Opinion]:
    """A large table is seen as given first. If its clusters are plain and round, no scaling can show more."""
    given = [space for space in spaces if space.name == "none" and len(sample) > CORE_ROWS]
    known: dict[str, View] = {}

    def viewed(spaces: Sequence[Space]) -> list[View]:
        def view(space: Space) -> View:
            return known.get(space.name) or View(space, sample, seed, workers)

        return side_by_side(view, spaces, workers)

    views = viewed(given or spaces)
    known = {view.space.name: view for view in views}
    draw = Draw(views, PILOT_ROWS if len(views[0].rows) > CORE_ROWS else CORE_ROWS, seed, 0, workers)
    if len(views) < len(spaces):
        opinion = _opinion(draw.extend(draw.first_top))
        is_all_seen = _beyond(opinion) < WORTH_WIDENING and draw.evidence[views[0]].is_round(opinion.k)
        if is_all_seen and _is_plain(draw, opinion):
            return draw, opinion
    draw.views = viewed(spaces)
    return draw, _widened(draw, draw.first_top, workers)


def _opinion(draw: Draw) -> Opinion:
    """A close call must not hang on a unit, so there the scalings that know no units get a vote of their own.

    It is on how many clusters there are, and counts as far as those scalings agree on one k.
    """
    opinion = weigh(measured := draw.measured)
    is_free = np.array([each.space != "none" for each in measured])
    doubt = min(1, (1 - opinion.near[opinion.k - 1]) / CLOSE_CALL)
    if is_free.all() or not is_free.any() or doubt < 0.1 or measured[0].overall["columns"] > UNIT_COLUMNS:
        return opinion
    free = weigh([each for each in measured if each.space != "none"]).probabilities[:, 1:]
    mixed, say = (
        opinion.probabilities.copy(),
        doubt / 2 * np.interp(free.sum(axis=0).max(initial=0), FIRM_VOTE, (0, 1)),
    )
    mixed[:, 1:] *= 1 - say * free.sum()
    mixed[is_free, 1 : 1 + free.shape[1]] += say * (1 - opinion.by_k[0]) * free
    return opinion._replace(probabilities=mixed)


def _is_adrift(opinion: Opinion, space: Space) -> bool:
    """Whether anything from a few clusters to dozens is plausible. On a map, towns gather at every scale."""
    (low, high), near = opinion.plausible(), opinion.near[opinion.k - 1]
    if opinion.k == 1 or high < 2 * FEW:
        return False
    return near < LIKELY_ON_A_MAP if space.in_km else near < LIKELY and low <= FEW and high >= 3 * low


def _beyond(opinion: Opinion) -> float:
    ks = np.arange(1, len(opinion.by_k) + 1)
    return float(opinion.by_k[past(ks) > ks[-1]].sum())


def _widened(draw: Draw, top: int, workers: Workers) -> Opinion:
    """Judge up to `top`, and further for as long as the answer may lie there."""
    workers.report(f"Weighing k up to {top}")
    first = opinion = _opinion(draw.extend(top))
    while not draw.is_exhausted and _beyond(opinion) >= WORTH_WIDENING:
        workers.report(f"Weighing k up to {top_for(draw.top)}")
        opinion = _opinion(draw.extend(top_for(draw.top)))
    # In training, a wide search mostly meant many clusters. If it finds none, the first opinion stands.
    if (
        draw.top > top
        and first.by_k[0] > 0.5
        and opinion.near[opinion.k - 1] < max(LIKELY, first.by_k[0] * (opinion.k == 1))
    ):
        draw.evidence = {}
        return _opinion(draw.extend(top))
    return opinion


def _is_plain(draw: Draw, opinion: Opinion) -> bool:
    """Whether valleys part so sure a k that more rows would only say the same."""
    k = opinion.k
    evidence = draw.evidence[_best_view(draw, opinion)]
    return opinion.by_k[k - 1] >= SURE_OF_PILOT and evidence.figure("islands", k) == k


def _pool(draw: Draw, first: Opinion, seed: int, workers: Workers) -> list[Opinion]:
    """The opinions of as many draws as it takes to settle the best k and its probability."""
    n_rows = len(draw.views[0].rows)
    size = draw.size if n_rows < FEWEST_REDRAWN else min(draw.size, round(REDRAWN_SHARE * n_rows))
    opinions, most = [first], int(POOLING_WORK / _work(draw))

    def redraw(number: int) -> Opinion:
        return _opinion(Draw(draw.views, size, seed, number + 1, workers).extend(draw.top))

    for count in POOLS:
        workers.report("Weighing a close call again")
        opinions += side_by_side(redraw, range(len(opinions), min(count, most)), workers)
        if count >= most or _is_settled(opinions):
            break
    return opinions


def _work(draw: Draw) -> float:
    """Roughly the multiply-adds of one draw. Not a clock, since one seed must give one answer."""
    sizes = [(*each.core.points.shape, sum(each.labels)) for each in draw.evidence.values()]
    return sum(3e7 + rows * (columns + 16) * (6 * centers + rows / 4) for rows, columns, centers in sizes)


def _is_settled(opinions: Sequence[Opinion]) -> bool:
    k, top = pooled(opinions).k, min(len(opinion.by_k) for opinion in opinions)
    merits = np.log([opinion.merit[:top] + 1e-6 for opinion in opinions])
    best, root = min(k, top) - 1, np.sqrt(len(opinions) - 1)
    return has_sure_lead(merits, best) and bool(np.exp(merits[:, best]).std() / root < SETTLED_CONFIDENCE)


def _best_view(draw: Draw, opinion: Opinion) -> View:
    """The plainest of those whose partition at the best k is as good as any, or the same as the best."""
    if len(draw.views) == 1:
        return draw.views[0]
    k, chances = opinion.k, opinion.probabilities[:, opinion.k - 1]
    quality = np.where(chances >= RIVAL_SHARE * chances.max(), opinion.quality[:, k - 1], -np.inf)
    best = draw.evidence[draw.views[quality.argmax()]]
    good = [
        view
        for view, own in zip(draw.views, quality, strict=True)
        if own >= quality.max() - AS_GOOD or draw.evidence[view].matches(best, [k])[1, 0] >= SAME_CLUSTERS
    ]
    return min(good, key=lambda view: (view.is_lopsided, PLAINEST_FIRST.index(view.space.name)))
