"""Small pieces of notes, messages and captions."""

import os
import re
import textwrap
from collections.abc import Sequence

WIDTH = 80  # of plain text
LONGEST_NAME = 300  # a survey's question fits
CUT = "\N{HORIZONTAL ELLIPSIS}"
_RTL = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"  # Hebrew, Arabic and their neighbours
_RTL_RUN = re.compile(rf"[{_RTL}](?:[\d_'\"/.-]*(?: \d+)? ?[{_RTL}])*(?:_?\d+)?")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def shown(text: str, longest: int = 60) -> str:
    """Users' text on one short line, without the control characters that a terminal would obey."""
    return _printable(text[:longest]) + "..." * (len(text) > longest)


def short_names(names: Sequence[str], longest: int = 40) -> list[str]:
    """Each name in about `longest` letters. A cut keeps the start, and the part that differs."""
    names = [_printable(name) for name in names]
    head, alike, short = max(longest // 3, 4), dict[str, list[str]](), {}
    for name in dict.fromkeys(names):
        alike.setdefault(name[:head], []).append(name)
    for group in alike.values():
        if max(map(len, group)) <= longest:
            continue
        if len(group) == 1:
            short[group[0]] = f"{group[0][: longest - head - 1].rstrip()}{CUT}{group[0][-head:].lstrip()}"
            continue
        shared = os.path.commonprefix(group)  # noqa: RUF071 (letter by letter, as wanted)
        start = max(head, len(shared) - head, shared.rfind(" ") + 1, shared.rfind("_") + 1)
        tails = short_names([name[start:] for name in group], max(longest - head - 1, 8))
        kept = max(head, shared.rfind(" ", 0, max(0, longest - max(map(len, tails)))))
        front = shared[:start] if kept + 1 >= start else shared[:kept] + CUT
        short |= {name: front + tail for name, tail in zip(group, tails, strict=True) if len(name) > longest}
    return [short.get(name, name) for name in names]


def _printable(text: str) -> str:
    return text if text.isprintable() else "".join(letter if letter.isprintable() else " " for letter in text)


def listed(names: Sequence[str], most: int = 12) -> str:
    start = ", ".join(short_names(names, max(60, LONGEST_NAME // max(len(names), 1)))[:most])
    return start if len(names) <= most else f"{start} and {len(names) - most:,} more"


def column_label(name: str) -> str:
    """A column as the notes call it: a position reads badly without the word."""
    return f"column {name}" if name.isdecimal() else short_names([name], LONGEST_NAME)[0]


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


def distinct(values: Sequence[float], decimals: int = 2) -> list[str]:
    """Figures to be compared, with further decimals where two that differ would read alike: 0.821, 0.818."""
    for places in range(decimals, decimals + 7):
        texts = [f"{value:z,.{places}f}" for value in values]
        if len(set(texts)) == len(set(map(str, values))):
            return texts
    return [f"{value:z,.{decimals}f}" for value in values]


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
    return isolated("\n".join(lines).replace("\0", " ") or start.rstrip())


def isolated(text: str) -> str:
    """Right-to-left words between invisible marks, which keep them from turning the figures beside them."""
    return _RTL_RUN.sub("\N{FIRST STRONG ISOLATE}\\g<0>\N{POP DIRECTIONAL ISOLATE}", text)


def cross_table(rows: Sequence[Sequence[str]]) -> str:
    """A name and then figures on each line. Columns that do not fit go on below, beside the names again."""
    names, *columns = zip(*rows, strict=True)
    margin = [f"  {name:<{max(map(len, names))}}" for name in names]
    blocks = [margin]
    for column in columns:
        width = max(map(len, column)) + 2
        if blocks[-1] is not margin and len(blocks[-1][0]) + width > WIDTH:
            blocks.append(margin)
        blocks[-1] = [f"{line}{cell:>{width}}" for line, cell in zip(blocks[-1], column, strict=True)]
    return isolated("\n\n".join("\n".join(line.rstrip() for line in block) for block in blocks))


def grid(rows: Sequence[Sequence[str]]) -> str:
    """Columns aligned to the right, but for the last, which is running text."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        wrapped(
            text, "  " + "".join(f"{cell:>{width}}  " for cell, width in zip(cells, widths, strict=False))
        )
        for *cells, text in rows
    )
