"""Who may ask, and how much they may send."""

import hmac
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import unquote, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from infra.settings import ENV_PREFIX, Settings
from schemas import limits

COOKIE = "fashiondna_key"
HEADERS = {"X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin"}
POLICY = (
    "default-src 'self'; img-src 'self' blob: data:; media-src 'self' blob:; "
    "frame-ancestors 'none'; base-uri 'none'; form-action 'self'"
)
# Swagger's page starts from an inline script.
DOCS_POLICY = f"{POLICY}; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'"


def _is_ours(host: str, settings: Settings) -> bool:
    """Another site can point its own name at us. It cannot do that with an address."""
    name = ""
    with suppress(ValueError):
        name = urlsplit(f"//{host}").hostname or ""
        address = ip_address(name)
        return address.is_loopback or not settings.web_is_local
    return name in ("localhost", *(known.lower() for known in (settings.web_host, *settings.web_names)))


def _has_key(request: HTTPConnection, key: str) -> bool:
    scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
    given = (
        bearer if scheme.lower() == "bearer" else "",
        request.headers.get("x-api-key", ""),
        unquote(request.cookies.get(COOKIE, "")),
    )
    return any(hmac.compare_digest(each.encode(), key.encode()) for each in given)


def _check(request: HTTPConnection, settings: Settings) -> None:
    host, origin = request.headers.get("host", ""), request.headers.get("origin")
    if not _is_ours(host, settings):
        raise HTTPException(400, f"the Host {host[:100]!r} is not listed in {ENV_PREFIX}WEB_NAMES")
    if origin is not None and origin.partition("://")[2].lower() != host.lower():
        raise HTTPException(403, f"requests from the Origin {origin[:100]!r} are refused")
    if request.scope["path"].startswith("/api"):
        if request.headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            raise HTTPException(403, "requests from another site are refused")
        if (key := settings.api_key.get_secret_value()) and not _has_key(request, key):
            raise HTTPException(401, "the API key is missing or wrong", {"WWW-Authenticate": "Bearer"})


def _too_large(limit: int) -> HTTPException:
    return HTTPException(413, f"the request is over the limit of {limit // 2**20} MiB")


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._settings = app, settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = HTTPConnection(scope)
        is_upload = request.headers.get("content-type", "").lower().startswith("multipart/form-data")
        limit, received = limits.UPLOAD_BYTES if is_upload else limits.REQUEST_BYTES, 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise _too_large(limit)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                headers.setdefault(
                    "Content-Security-Policy", DOCS_POLICY if scope["path"] == "/docs" else POLICY
                )
                headers.setdefault("Cache-Control", "no-cache")
            await send(message)

        try:
            _check(request, self._settings)
            if int(request.headers.get("content-length", 0)) > limit:
                raise _too_large(limit)
        except HTTPException as refusal:
            answer = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
            await answer(scope, receive, send_with_headers)
        else:
            await self._app(scope, receive_within_limit, send_with_headers)
