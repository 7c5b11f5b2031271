"""From an event's photo addresses to stored renditions."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote, urlsplit

from infra.errors import FashionDNAError, UnavailableError, one_line, without_credentials
from infra.photo_files import WEB_HOST, check_size, is_local, read_photo_file
from infra.settings import Settings
from infra.stores.objects import (
    SCHEME,
    MissingObjectError,
    Objects,
    digest,
    rendition_key,
    stored_renditions,
    uploaded_digest,
)
from pipeline.intake.decoders import Decoders
from pipeline.intake.download import Downloader
from pipeline.intake.failures import PhotoDelayedError, PhotoRefusedError
from pipeline.intake.guard import allowed_path

LOCAL_READS = 16

T = TypeVar("T")


def shown(address: str) -> str:
    """The address as its owner knows it, without the credentials or signature that a URL may carry."""
    if address.startswith(SCHEME):
        return address.partition("#")[2] or address
    if is_local(address):
        return address
    return without_credentials(address.partition("?")[0])


class PhotoSource:
    """Reads a photo from wherever an event may point. Make it inside the event loop that uses it."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._downloader = Downloader(settings)
        self._local_reads = asyncio.Semaphore(LOCAL_READS)

    @cached_property
    def objects(self) -> Objects:
        return Objects(self._settings)

    async def each(self, addresses: Sequence[str], use: Callable[[bytes], Awaitable[T]]) -> list[T]:
        """All at once. One bad photo fails them all, with a PhotoRefusedError that names it."""
        tasks = [asyncio.ensure_future(self._one(address, use)) for address in addresses]
        try:
            return await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()

    async def close(self) -> None:
        await self._downloader.close()

    async def _one(self, address: str, use: Callable[[bytes], Awaitable[T]]) -> T:
        try:
            async with self._open(address) as data:
                return await use(data)
        except UnavailableError:
            raise
        except PhotoRefusedError as error:
            raise error.about(f"photo {shown(address)}") from None
        except FashionDNAError as error:
            raise PhotoRefusedError(f"photo {shown(address)}: {error}") from None
        except Exception as error:  # odd addresses raise all sorts, and none may stop intake
            cause = f"unusable address ({type(error).__name__}: {one_line(error)})"
            raise PhotoRefusedError(f"photo {shown(address)}: {cause}") from None

    @asynccontextmanager
    async def _open(self, address: str) -> AsyncIterator[bytes]:
        if WEB_HOST.match(address):
            async with self._downloader.download(address) as data:
                yield data
        else:
            async with self._local_reads:
                yield await asyncio.to_thread(self._read, address)

    def _read(self, address: str) -> bytes:
        if address.startswith(SCHEME):
            return self._read_stored(address.removeprefix(SCHEME).partition("#")[0])
        path = unquote(urlsplit(address).path) if address.startswith("file://") else address
        return read_photo_file(allowed_path(Path(path), self._settings.allowed_photo_folders))

    def _read_stored(self, key: str) -> bytes:
        try:
            check_size(self.objects.size(key))
            return self.objects.get(key)
        except MissingObjectError:
            raise PhotoRefusedError("not found in the object store") from None
        except UnavailableError as error:
            # This raises again if the store is down. If not, the key is at fault, and must not stop intake.
            self.objects.age("probe")
            raise PhotoDelayedError(
                f"the object store cannot read this key: {one_line(error.__cause__ or error)}"
            ) from None


class Renditions:
    """Make it inside the event loop that uses it."""

    def __init__(self, settings: Settings) -> None:
        self._source = PhotoSource(settings)
        self._decoders = Decoders()
        self._sweeping = asyncio.create_task(self._expire_uploads())

    async def store(self, article_id: str, addresses: Sequence[str]) -> list[str]:
        """The renditions' keys. Any address but an upload's is read again, since it may show another photo."""
        objects = self._source.objects

        async def keep(original: bytes) -> str:
            key = rendition_key(article_id, digest(original))
            if await asyncio.to_thread(objects.age, key) is None:
                await asyncio.to_thread(objects.put, key, await self._decoders.render(original))
            return key

        distinct = list(dict.fromkeys(addresses))
        if all(map(uploaded_digest, distinct)):
            known = await asyncio.to_thread(stored_renditions, objects, article_id, distinct)
            if known:
                return known
        return list(dict.fromkeys(await self._source.each(distinct, keep)))

    async def close(self) -> None:
        self._sweeping.cancel()
        await self._source.close()
        self._decoders.close()

    async def _expire_uploads(self) -> None:
        await asyncio.sleep(60)
        while True:
            with suppress(UnavailableError):  # there is always tomorrow
                await asyncio.to_thread(lambda: self._source.objects.expire_uploads())
            await asyncio.sleep(24 * 3600)
