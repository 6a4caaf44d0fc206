"""The docs' examples run, the docstrings' examples give what they show, and the links lead somewhere."""

import doctest
import importlib
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import matplotlib.pyplot as plt
import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/*.md")])
MODULES = [
    ".".join(path.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(ROOT.glob("src/**/*.py"))
    if re.search(r">>> (?!.*\+SKIP)", path.read_text(encoding="utf-8"))
]


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def python_blocks(page):
    """Each block's code, moved down to its own line so that a traceback points into the page."""
    fences = [token for token in tokens(page) if token.type == "fence" and token.info.strip() == "python"]
    return ["\n" * (fence.map[0] + 1) + fence.content for fence in fences]


def links(page):
    inline = [child for token in tokens(page) for child in token.children or ()]
    return [child.attrs[key] for child in inline for key in ("href", "src") if key in child.attrs]


def anchors(page):
    """The headings, as GitHub spells them in a link."""
    parsed = tokens(page)
    titles = [parsed[i + 1].content for i, token in enumerate(parsed) if token.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def resolves(link, page):
    url = urlsplit(link)
    target = page.parent / unquote(url.path) if url.path else page
    return target.exists() and (not url.fragment or unquote(url.fragment) in anchors(target))


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    yield
    plt.close("all")


@pytest.mark.usefixtures("scratch")
@pytest.mark.parametrize("page", [page for page in PAGES if python_blocks(page)], ids=name_of)
def test_the_python_blocks_of_a_page_run_in_order(page):
    namespace = {"__name__": "__main__"}
    for code in python_blocks(page):
        exec(compile(code, page, "exec"), namespace)


@pytest.mark.usefixtures("scratch")
@pytest.mark.parametrize("module", MODULES)
def test_docstring_examples_give_what_they_show(module):
    assert doctest.testmod(importlib.import_module(module), verbose=False).failed == 0


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_relative_links_resolve(page):
    assert [link for link in links(page) if not urlsplit(link).scheme and not resolves(link, page)] == []
