"""Photos over HTTP(S), within the limits on time and size."""

import asyncio
import string
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from urllib.parse import quote, unquote

import aiohttp
from yarl import URL

from infra.errors import one_line
from infra.photo_files import check_size
from infra.settings import Settings
from pipeline.intake.failures import PhotoRefusedError
from pipeline.intake.guard import is_allowed_host, public_socket
from pipeline.intake.hosts import Host, Hosts

MOST_REDIRECTS = 10
REDIRECTS = {301, 302, 303, 307, 308}
PASSING = {HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_EARLY}
LONGEST_WAIT = 3600
HEADERS = {"User-Agent": "FashionDNA", "Accept": "image/jpeg,image/png,image/*;q=0.8,*/*;q=0.5"}


def retry_after(value: str | None) -> float | None:
    """The header's seconds or date, as seconds from now."""
    with suppress(TypeError, ValueError, OverflowError):
        seconds = (
            int(value)
            if value and value.isdigit()
            else parsedate_to_datetime(value or "").timestamp() - time.time()
        )
        return min(max(seconds, 1), LONGEST_WAIT)
    return None


class Downloader:
    """Make it inside the event loop that uses it."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._hosts = Hosts(settings.requests_per_host)
        # Two pools, so that a connection opened for an allowed host never serves another URL.
        self._sessions = {
            allowed: aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(
                    limit=0, socket_factory=None if allowed else public_socket, happy_eyeballs_delay=None
                ),
                headers=HEADERS,
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(sock_connect=settings.photo_timeout / 2),
            )
            for allowed in (True, False)
        }

    @asynccontextmanager
    async def download(self, address: str) -> AsyncIterator[bytes]:
        """Holds the host's turn while the bytes are in use, which bounds the memory that they take."""
        url = parse_url(address)
        for _ in range(MOST_REDIRECTS + 1):
            if url.scheme not in ("http", "https") or not url.host:
                raise PhotoRefusedError("it leads to something that is not an HTTP(S) URL")
            host = self._hosts[url.host, url.port]
            async with host.turn():
                answer = await self._get(url, host)
                if isinstance(answer, bytes):
                    yield answer
                    return
            url = answer
        raise PhotoRefusedError(f"more than {MOST_REDIRECTS} redirects")

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    async def _get(self, url: URL, host: Host) -> bytes | URL:
        began, seconds = time.monotonic(), self._settings.photo_timeout
        session = self._sessions[is_allowed_host(url, self._settings.allowed_photo_hosts)]
        try:
            async with asyncio.timeout(seconds), session.get(url, allow_redirects=False) as response:
                status = f"HTTP {response.status} {response.reason or ''}".strip()[:100]
                wait = retry_after(response.headers.get("Retry-After"))
                if response.status == HTTPStatus.TOO_MANY_REQUESTS or (wait and response.status >= 500):
                    raise host.asked_to_wait(status, wait or 2)
                if response.status >= 500 or response.status in PASSING:
                    raise host.failed(status, began)
                if response.status == HTTPStatus.OK:
                    body = await _read(response)
                    host.answered()
                    return body
                host.answered()
                if response.status in REDIRECTS and "Location" in response.headers:
                    return url.join(parse_url(response.headers["Location"]))
                raise PhotoRefusedError(status)
        except TimeoutError:
            raise host.failed(f"timed out: no whole answer within {seconds:g} s", began) from None
        except aiohttp.InvalidURL:
            raise PhotoRefusedError("not a valid URL") from None
        except aiohttp.ClientResponseError:  # its text would repeat the URL, with any secret in it
            raise host.failed("the answer is not valid HTTP", began) from None
        except (aiohttp.ClientError, OSError) as error:
            raise host.failed(one_line(error), began) from None


def parse_url(address: str) -> URL:
    """Quotes spaces and accents, and leaves the rest to the letter, since a signature may cover it."""
    url = URL(quote(address, safe=string.punctuation, errors="surrogateescape"), encoded=True)
    return url.with_host(unquote(url.raw_host)) if url.raw_host else url


async def _read(response: aiohttp.ClientResponse) -> bytes:
    check_size(response.content_length or 0)
    body = bytearray()
    async for chunk in response.content.iter_chunked(256 * 1024):
        body += chunk
        check_size(len(body))
    return bytes(body)
