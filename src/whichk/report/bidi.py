"""Right-to-left names in left-to-right sentences."""

import re
from collections.abc import Callable, Iterable

from markupsafe import Markup

_LETTERS = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff"
_RUN = re.compile(f"[{_LETTERS}]+(?:[ _-]+[{_LETTERS}]+)*")
MOST_NAMES = 500


def isolating(names: Iterable[str]) -> Callable[[str], Markup]:
    """A filter that escapes a sentence, and keeps such names from drawing the figures beside them along."""
    known = sorted(filter(_RUN.search, names), key=len, reverse=True)[:MOST_NAMES]
    pattern = re.compile(f"({'|'.join([*map(re.escape, known), _RUN.pattern])})")

    def isolated(sentence: str) -> Markup:
        parts = enumerate(pattern.split(sentence))
        return Markup().join(Markup("<bdi>{}</bdi>").format(part) if i % 2 else part for i, part in parts)

    return isolated
