"""The pages of docs/guide as HTML, with their formulas as MathML."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt
from math_core import LatexToMathML
from mdit_py_plugins.dollarmath import dollarmath_plugin

HERE = Path(__file__).parent
# A wheel carries a copy of the pages; a checkout has only the originals.
FOLDER = HERE / "pages" if (HERE / "pages").is_dir() else HERE.parents[2] / "docs" / "guide"
LINKS = {
    r'href="\.\./explorer\.md#([\w-]+)"': r'href="#/demos/\1"',
    r'href="([\w-]+)\.md"': r'href="#/guide/\1"',
    r"<(table|pre)>": r'<\1 tabindex="0">',  # they scroll sideways on a phone
}


@cache
def pages() -> list[dict[str, Any]]:
    """Each page's name, title and HTML, in reading order."""
    converter = LatexToMathML()
    markdown = MarkdownIt("js-default", {"typographer": True}).use(
        dollarmath_plugin,
        renderer=lambda latex, mode: converter.convert_with_local_state(
            latex, displaystyle=mode["display_mode"]
        ),
    )
    found = []
    for path in [FOLDER / "README.md", *sorted(FOLDER.glob("[0-9]*.md"))]:
        text = path.read_text("utf-8")
        html = markdown.render(text)
        for pattern, replacement in LINKS.items():
            html = re.sub(pattern, replacement, html)
        found.append({"name": path.stem, "title": text.partition("\n")[0].lstrip("# "), "html": html})
    return found
