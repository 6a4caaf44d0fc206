"""Result as the output of a notebook cell. It takes its colours and fonts from the notebook."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape

from whichk import plots
from whichk.report import text
from whichk.result.names import numbered
from whichk.result.notes import is_warning
from whichk.result.result import Result
from whichk.wording import figure, isolated, percent

# The classes keep Jupyter from reading a name such as "cost in $" as the start of a formula.
_FRAME = '<div class="tex2jax_ignore mathjax_ignore" style="max-width:60em">{}</div>'
_CELL = "text-align:left;padding:0.2em 1em 0.2em 0"


def cell(result: Result) -> str:
    picture = plots.data_uri(plots.overview, result, format="png", dpi=110)
    parts = [
        f'<p style="font-size:1.3em"><b>{_safe(result.headline)}</b></p>',
        *map(_paragraph, [*text.alternatives(result), *filter(is_warning, result.notes)]),
        _table(text.CHANGES, result.changes.rows(result.names) if result.changes else ()),
        *(_clusters(result) if result.segments > 1 else ()),
        f"<p><b>Why</b></p>{_list([*result.reasons, *text.warnings(result)])}",
        f'<img src="{picture}" alt="The evidence for each k" style="max-width:100%">',
        _table("Each method's pick", [("pick", "methods"), *text.pick_rows(result)]),
        f"<p><b>Notes</b></p>{_list(note for note in text.notes(result) if not is_warning(note))}",
    ]
    return _FRAME.format("\n".join(parts))


def _clusters(result: Result) -> Iterator[str]:
    clusters = text.cluster_facts(result)
    rows = [
        (numbered(name, label), figure(size), percent(share), *facts.values())
        for label, (name, size, share, facts) in enumerate(clusters)
    ]
    yield _table(text.cluster_title(result), [("", "Rows", "Share", *clusters[0][-1]), *rows])
    yield from map(
        _paragraph, (text.more_clusters(result), text.cluster_key(result), text.importance(result))
    )
    if text.shows_comparison(result):
        comparison = result.comparison
        yield _table(comparison.title, comparison.rows(), marked=str(comparison.k))
        yield _paragraph(comparison.key)


def _safe(words: str) -> str:
    return escape(isolated(words))


def _paragraph(sentence: str) -> str:
    return sentence and f"<p>{_safe(sentence)}</p>"


def _list(sentences: Iterable[str]) -> str:
    return f"<ul>{''.join(f'<li>{_safe(sentence)}</li>' for sentence in sentences)}</ul>"


def _table(title: str, rows: Sequence[Sequence[str]], marked: str | None = None) -> str:
    """The first row is the header. One that starts with `marked` is in bold."""
    lines = []
    for i, row in enumerate(rows):
        tag, style = "td" if i else "th", _CELL + ";font-weight:bold" * (row[0] == marked)
        cells = "".join(f'<{tag} style="{style}">{_safe(cell)}</{tag}>' for cell in row)
        lines.append(f"<tr>{cells}</tr>")
    return f'<p><b>{_safe(title)}</b></p><table style="margin-left:0">{"".join(lines)}</table>' * (
        len(rows) > 1
    )
