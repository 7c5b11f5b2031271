"""The API's Prometheus metric."""

import time

from prometheus_client import Histogram
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from infra.monitoring import SECONDS

REQUESTS = Histogram(
    "fashiondna_request_seconds", "Until an answer starts.", ["route", "status"], buckets=SECONDS
)


def timed(app: ASGIApp) -> ASGIApp:
    async def timed_app(scope: Scope, receive: Receive, send: Send) -> None:
        began = time.monotonic()

        async def observe(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = getattr(scope.get("route"), "path", "other")  # the pattern, so that labels stay few
                REQUESTS.labels(route, f"{message['status'] // 100}xx").observe(time.monotonic() - began)
            await send(message)

        await app(scope, receive, observe)

    return timed_app
