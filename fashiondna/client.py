"""Calling the API from a command. The running service has the model and the catalogue loaded already."""

import asyncio
import logging
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

import httpx

from infra.embedded.state import web_address
from infra.errors import FashionDNAError, UnavailableError, one_line
from infra.settings import Settings, load_settings

TIMEOUT = 900  # a clip can take minutes


def in_path(text: str) -> str:
    """Text as one segment of a path."""
    return quote(text, safe="", errors="replace").replace(".", "%2E")


def call(method: str, path: str, **options: Any) -> Any:
    """The JSON answer of `/api/<path>`. `options` are httpx's. Raises FashionDNAError."""
    return request(method, path, **options).json()


def request(method: str, path: str, **options: Any) -> httpx.Response:
    settings = load_settings()
    key = settings.api_key.get_secret_value()
    options["headers"] = {"Authorization": f"Bearer {key}"} if key else {}
    try:
        served = _ask_service(settings, method, path, options)
        response = served or _answer_here(settings, method, path, options)
    except UnicodeEncodeError:
        raise FashionDNAError("an argument is not valid UTF-8") from None
    if response.is_error:
        is_json = response.headers.get("content-type") == "application/json"
        cause = response.json()["detail"] if is_json else f"the web service answered {response.status_code}"
        raise (UnavailableError if response.is_server_error else FashionDNAError)(cause)
    return response


def _ask_service(
    settings: Settings, method: str, path: str, options: dict[str, Any]
) -> httpx.Response | None:
    if not (address := web_address(settings)):
        return None
    try:
        # Loading the certificates takes longer than a search.
        with httpx.Client(verify=address.startswith("https"), trust_env=False, timeout=TIMEOUT) as client:
            return client.request(method, f"{address}/api/{path}", **options)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        if isinstance(error, httpx.ConnectError) and not settings.web:  # it is being restarted
            return None
        raise UnavailableError(f"the web service is unavailable: {one_line(error)}") from None


def _answer_here(settings: Settings, method: str, path: str, options: dict[str, Any]) -> httpx.Response:
    """With the same code, straight from Kafka and Milvus."""
    from fashiondna.web.app import create_app
    from fashiondna.web.resources import Resources
    from infra.kafka.cluster import Kafka
    from infra.kafka.switch import read_switch
    from infra.logs import configure_logs
    from infra.service import Context

    configure_logs(logging.WARNING)
    kafka = Kafka(settings)
    with kafka.reachable(), TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        resources = Resources(Context(settings, kafka, read_switch(kafka)), Path(folder), patience=None)
        client = httpx.AsyncClient(transport=httpx.ASGITransport(create_app(resources)))
        try:
            return asyncio.run(client.request(method, f"http://localhost/api/{path}", **options))
        finally:
            resources.stop()
