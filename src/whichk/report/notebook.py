"""Result as the output of a notebook cell. It takes its colours and fonts from the notebook."""

from collections.abc import Iterable, Sequence
from html import escape

from whichk import plots
from whichk.report import text
from whichk.result.result import Result

# The classes keep Jupyter from reading a name such as "cost in $" as the start of a formula.
_FRAME = '<div class="tex2jax_ignore mathjax_ignore" style="max-width:60em">{}</div>'
_CELL = "text-align:left;padding:0.2em 1em 0.2em 0"


def cell(result: Result) -> str:
    picture = plots.data_uri(plots.overview, result, format="png", dpi=110)
    parts = [
        f'<p style="font-size:1.3em"><b>{escape(result.headline)}</b></p>',
        *(f"<p>{escape(line)}</p>" for line in text.alternatives(result)),
        _list([*result.reasons, *text.warnings(result)]),
        f'<img src="{picture}" alt="The evidence for each k" style="max-width:100%">',
        _table("Each method's pick", text.pick_rows(result)),
        _table(text.cluster_title(result), text.cluster_rows(result)),
        f"<p><b>Notes</b></p>{_list(result.notes)}",
    ]
    return _FRAME.format("\n".join(parts))


def _list(sentences: Iterable[str]) -> str:
    return f"<ul>{''.join(f'<li>{escape(sentence)}</li>' for sentence in sentences)}</ul>"


def _table(title: str, rows: Sequence[Sequence[str]]) -> str:
    cells = ("".join(f'<td style="{_CELL}">{escape(cell)}</td>' for cell in row) for row in rows)
    body = "".join(f"<tr>{row}</tr>" for row in cells)
    return f'<p><b>{escape(title)}</b></p><table style="margin-left:0">{body}</table>' if rows else ""
