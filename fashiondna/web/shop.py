"""What a request works with. The switch is read once, so all that a request touches is of one model version."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Annotated, TypeVar

import numpy as np
from fastapi import Depends, Request, UploadFile

from consumers.search.mirror import Mirror
from consumers.search.space import Space, Vectors
from fashiondna.web.resources import Resources
from infra.background import EventLoopThread
from infra.errors import FashionDNAError
from infra.kafka.cluster import Kafka
from infra.photo_files import check_size
from infra.stores.objects import MissingObjectError
from pipeline.intake.decoders import Decoders
from pipeline.photos.decode import PhotoError, make_rendition
from pipeline.promotion.fitted import fit_key
from schemas.records import DIMENSIONS

T = TypeVar("T")


def _start_decoders() -> tuple[EventLoopThread, Decoders]:
    loop = EventLoopThread()
    return loop, loop.call(Decoders)


class Shop:
    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        context = resources.context
        self.settings, self.objects, self.version = context.settings, resources.objects, context.switch.live

    @property
    def kafka(self) -> Kafka:
        """Raises UnavailableError at once while Kafka is known to be down."""
        if watch := self._resources.watches.get("kafka"):
            watch.check()
        return self._resources.context.kafka

    @cached_property
    def space(self) -> Space:
        """Cards, vectors and nearest articles."""
        resources, version = self._resources, self.version
        is_mirrored = not self.settings.milvus and resources.has_follower(version)
        if is_mirrored and not resources.follower(version).problem:
            return self.mirror
        if watch := resources.watches.get("milvus"):
            watch.check()
        # Imported only here, since pymilvus takes half a second and 100 MiB.
        from consumers.search.indexed import IndexedSpace
        from infra.stores.index import Index

        return self.kept(IndexedSpace, lambda: IndexedSpace(Index(self.settings, version)))

    @cached_property
    def mirror(self) -> Mirror:
        """Whole articles, search by text and attribute values."""
        return self._resources.follower(self.version).mirror(self._resources.patience)

    def kept(self, name: Hashable, make: Callable[[], T], stamp: Hashable = None) -> T:
        """Made once for this model version, and again when `stamp` changes."""
        return self._resources.kept(self.version, name, make, stamp)

    def stored(self, key: str, load: Callable[[bytes], T]) -> T | None:
        """An object from the store, loaded again only when it has changed. None where there is none."""
        try:
            return self.kept(key, lambda: load(self.objects.get(key)), self.objects.stamp(key))
        except MissingObjectError:
            return self.kept(key, lambda: None)  # which frees one that was deleted

    def fitted(self, name: str, load: Callable[[bytes], T]) -> T | None:
        """Likewise, for what was fitted on this model version."""
        return self.stored(fit_key(name, self.version), load)

    def decode(self, upload: UploadFile, decode: Callable[[bytes], T]) -> T:
        """Runs `decode` on the file in a child process, so that no photo can crash or stall this one."""
        loop, decoders = self._resources.kept(None, Decoders, _start_decoders)
        try:
            check_size(upload.size or 0)
            upload.file.seek(0)
            return loop.submit(decoders.run(decode, upload.file.read())).result()
        except FashionDNAError as error:
            raise type(error)(f"{upload.filename or 'the photo'}: {error}") from None

    def rendition(self, upload: UploadFile) -> bytes:
        """The photo, prepared just as the stream prepares an article's."""
        return self.decode(upload, make_rendition)

    def embed(self, garments: Sequence[Sequence[bytes]]) -> Vectors:
        """[garments, 128], from each one's renditions."""
        vectors = self._resources.embedder(self.version).embed(garments)
        for vector in vectors:
            if isinstance(vector, PhotoError):
                raise vector
        return np.array(vectors, np.float32).reshape(-1, DIMENSIONS)

    def warm_up(self) -> None:
        self._resources.kept(None, Decoders, _start_decoders)
        self._resources.embedder(self.version)


async def _shop(request: Request) -> Shop:
    return Shop(request.app.state.resources)


ShopNow = Annotated[Shop, Depends(_shop)]
