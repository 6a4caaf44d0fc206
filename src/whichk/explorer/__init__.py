"""`whichk explore`: a local web app for trying a table, and for learning how k is chosen."""

import os
from importlib.util import find_spec

EXTRA = ("anyio", "markdown_it", "math_core", "mdit_py_plugins", "starlette", "uvicorn")


def serve(
    path: str | os.PathLike[str] | None = None, port: int | None = None, open_browser: bool = True
) -> None:
    """Print the explorer's address and serve it, on this machine alone, until Ctrl-C.

    Parameters
    ----------
    path : path, optional
        A table that the page opens at once.
    port : int, optional
        By default, or if this one is taken, any free port.
    open_browser : bool
    """
    if not all(map(find_spec, EXTRA)):
        raise ImportError('The explorer needs an extra: pip install "whichk[explore]".')
    from whichk.explorer.server import run

    run(path, port, open_browser)
