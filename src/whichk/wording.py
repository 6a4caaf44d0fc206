"""Small pieces of notes, messages and captions."""

import textwrap
from collections.abc import Sequence

WIDTH = 80  # of plain text


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def shown(text: str, longest: int = 60) -> str:
    """Users' text on one short line, without the control characters that a terminal would obey."""
    start = "".join(letter if letter.isprintable() else " " for letter in text[:longest])
    return start + "..." * (len(text) > longest)


def listed(names: Sequence[str], most: int = 12) -> str:
    start = ", ".join(shown(name) for name in names[:most])
    return start if len(names) <= most else f"{start} and {len(names) - most:,} more"


def column_label(name: str) -> str:
    """A column as the notes call it: a position reads badly without the word."""
    return f"column {name}" if name.isdecimal() else shown(name)


def joined(words: Sequence[str]) -> str:
    """Such as "a, b and c"."""
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def percent(share: float) -> str:
    """Never 0% or 100% by rounding alone."""
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def chance(confidence: float) -> str:
    """A confidence is rounded, and never rules a k out."""
    return percent(confidence) if confidence else "<1%"


def figure(value: float) -> str:
    """A number to read rather than to compute with: 5,076 or 47.5 or 1.2e-06."""
    return f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value + 0.0:.3g}"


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
