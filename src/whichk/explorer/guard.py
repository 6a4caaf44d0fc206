"""Who is answered: this machine's browser, on our own page, holding the key."""

import re
from secrets import compare_digest

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d{1,5})?")  # any port, so that an SSH tunnel works
# A header rather than a cookie, which the browser would also hand to servers on other ports.
KEY_HEADER = "x-whichk-key"
RESTARTED = "The explorer has been restarted, and this page's key no longer fits."
HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}


class Guard:
    """Refuses a foreign Host or Origin everywhere, and a missing key under /api."""

    def __init__(self, app: ASGIApp, key: str) -> None:
        self._app, self._key = app, key.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        objection = self._objection(Headers(scope=scope), scope["path"]) if scope["type"] == "http" else None
        answer = JSONResponse({"error": objection}, 403) if objection else self._app
        await answer(scope, receive, send_with_headers)

    def _objection(self, headers: Headers, path: str) -> str | None:
        host = headers.get("host", "")
        if not OWN_HOST.fullmatch(host):
            return "The explorer answers only to 127.0.0.1 and localhost."
        if headers.get("origin") not in (None, f"http://{host}"):
            return "The explorer answers only to its own page."
        key = headers.get(KEY_HEADER, "")
        if path.startswith("/api/") and not compare_digest(key.encode(), self._key):
            cause = RESTARTED if key else "This page lacks the explorer's key."
            return f"{cause} Open the whole address that whichk explore printed."
        return None
