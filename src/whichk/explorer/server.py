"""The process: a socket on loopback, a fresh key, the browser and Uvicorn."""

import os
import secrets
import socket
import sys
import tempfile
import threading
import webbrowser
from pathlib import Path

import uvicorn

from whichk.explorer import demos
from whichk.explorer.app import create_app
from whichk.explorer.tables import Given

LOOPBACK = "127.0.0.1"


def run(path: str | os.PathLike[str] | None, port: int | None, open_browser: bool) -> None:
    key = secrets.token_urlsafe(24)
    app = create_app(key, None if path is None else Given(Path(path)))
    config = uvicorn.Config(
        app, log_config=None, access_log=False, proxy_headers=False, ws="none", timeout_graceful_shutdown=1
    )
    with _listen(port or 0) as listener, tempfile.TemporaryDirectory(prefix="whichk-") as private:
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/#key={key}"
        print(f"The explorer is at {address}\nPress Ctrl-C to stop it.", flush=True)
        if open_browser:
            threading.Thread(target=_open_browser, args=(address, Path(private)), daemon=True).start()
        threading.Thread(target=demos.warm_up, daemon=True).start()
        uvicorn.Server(config).run([listener])


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError:
        listener = socket.create_server((LOOPBACK, 0))
        print(f"Port {port} is taken or not allowed, so a free one is used.", file=sys.stderr)
        return listener


def _open_browser(address: str, private: Path) -> None:
    """By way of a private file, since every user can read the command line that starts a browser."""
    page = private / "whichk.html"
    page.write_text(f'<!doctype html><meta http-equiv="refresh" content="0;url={address}">', "utf-8")
    webbrowser.open(page.as_uri())
