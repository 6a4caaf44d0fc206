"""A result as text, a notebook cell, a table, JSON and a page."""

from typing import Any

__all__ = ["render", "write_report"]


def __getattr__(name: str) -> Any:
    """The page needs Matplotlib, which printing a result should not wait for."""
    if name not in __all__:
        raise AttributeError(f"module 'whichk.report' has no attribute {name!r}")
    from whichk.report import page

    return getattr(page, name)
