"""Sentences and small tables as plain text."""

import textwrap
from collections.abc import Sequence

WIDTH = 80


def wrapped(text: str, start: str = "  ") -> str:
    """`text` after `start`, with further lines indented as far."""
    # No break in "k = 3".
    lines = textwrap.wrap(
        text.replace(" = ", "\0=\0"),
        max(WIDTH, len(start) + 20),
        initial_indent=start,
        subsequent_indent=" " * len(start),
        break_on_hyphens=False,
    )
    return "\n".join(lines).replace("\0", " ") or start.rstrip()


def grid(rows: Sequence[Sequence[str]]) -> str:
    """Columns aligned to the right, but for the last, which is running text."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        wrapped(
            text, "  " + "".join(f"{cell:>{width}}  " for cell, width in zip(cells, widths, strict=False))
        )
        for *cells, text in rows
    )
