"""The outliers as a list that a person can check against the file."""

import numpy as np

from whichk.data.columns.roles import IDENTIFIER, TEXT
from whichk.data.streams.stream import Stream, stacked
from whichk.result import digits
from whichk.result.result import Result
from whichk.wording import counted, grid, shown

MOST_LISTED = 200


def listing(result: Result) -> str:
    """Each outlier's row and cluster, and the value that lies farthest from that cluster's centre."""
    positions = np.flatnonzero(np.asarray(result.outliers))
    if not len(positions):
        return "No outliers."
    cut, rows = result.cut, positions[:MOST_LISTED]
    fits, schema, averages = cut.fits, cut.data.schema, cut.portrait.brief.averages
    blocks = fits.rows.take(rows, fits.workers)
    values = stacked([block.values for block in blocks])
    values = values if isinstance(values, np.ndarray) else values.toarray()
    labels = np.concatenate(list(map(fits.labeller(cut.k), blocks)))
    offsets = (fits.space.apply(values) - fits[cut.k].centers[labels])[:, : len(schema.features)]
    farthest = [
        f"{averages.label(j)} {digits.exactly(float(str(row[j])), schema, j)} "
        f"(usually {averages.texts(j)[0][label] or 'missing'})"
        for row, label, j in zip(values, labels, np.nan_to_num(np.abs(offsets)).argmax(axis=1), strict=True)
    ]
    columns = [
        ["data row", *(f"{row + 1:,}" for row in rows)],
        *_identifier(result, rows),
        [result.noun, *(shown(cut.given_names.get(label, str(label)), 20) for label in labels.tolist())],
        [f"value farthest from the {result.noun}'s centre", *farthest],
    ]
    more = f"\n  And {len(positions) - len(rows):,} more. With --labels, the file marks them all."
    title = f"{counted(len(positions), 'outlier')} (data row 1 is the first under the header)"
    return f"{title}\n{grid(list(zip(*columns, strict=True)))}{more * (len(positions) > len(rows))}"


def _identifier(result: Result, rows: np.ndarray) -> list[list[str]]:
    """The first column of identifiers or text, under its name, if the table has one and is in memory."""
    aside, left_out = result.data.aside, result.data.schema.left_out
    names = [name for name, reason in left_out.items() if reason in (IDENTIFIER, TEXT)]
    if not names or aside is None or isinstance(aside, Stream) or not aside.is_frame:
        return []
    return [[shown(str(cell), 20) for cell in (names[0], *aside.table[names[0]].gather(rows))]]
