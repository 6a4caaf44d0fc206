"""Small pieces of the notes and messages about a table."""

from collections.abc import Sequence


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
