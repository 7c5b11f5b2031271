"""The `web` service."""

import socket
import sys
import threading
from contextlib import suppress

import structlog
import uvicorn

from fashiondna.web.app import create_app
from fashiondna.web.resources import Resources
from fashiondna.web.shop import Shop
from fashiondna.web.watch import Watch
from infra.background import in_daemon_thread
from infra.embedded.ports import listen
from infra.errors import FashionDNAError, UnavailableError
from infra.service import Context, Task
from schemas import topics

log = structlog.get_logger()


class WebServer(Task):
    def __init__(self, context: Context) -> None:
        self._context = context
        self._resources = Resources(context, context.settings.folder("mirrors") / context.replica)

    def run(self, stop: threading.Event) -> None:
        context, resources = self._context, self._resources
        sys.setswitchinterval(0.001)  # a request waits this long for the mirror's thread, many times over
        resources.follow(context.switch)
        config = uvicorn.Config(
            create_app(resources),
            lifespan="off",
            ws="none",
            access_log=False,
            log_config=None,
            log_level="warning",
            server_header=False,
            timeout_graceful_shutdown=2,
        )
        server = uvicorn.Server(config)
        with self._listen() as listener:
            serving = in_daemon_thread(lambda: server.run([listener]))
            try:
                self._watch_servers(stop)
                with suppress(UnavailableError):  # most routes need no model, and a search tries again
                    Shop(resources).warm_up()
                while not serving.done() and not stop.is_set():
                    resources.follow(switch := context.switch)
                    # Not ready before the mirror is, so that a load balancer keeps to the other replicas.
                    context.health.report("web", resources.follower(switch.live).problem)
                    stop.wait(0.5)
            finally:
                server.should_exit = True
                serving.result()
                resources.stop()

    def _watch_servers(self, stop: threading.Event) -> None:
        context, watches = self._context, self._resources.watches

        def ask_kafka() -> None:
            with context.kafka.reachable():
                # Briefly, since the end of an outage shows only once the call in hand has given up.
                context.kafka.admin.list_topics(context.kafka.name(topics.MODELS), timeout=3)

        watches["kafka"] = Watch("Kafka", ask_kafka, stop)
        if context.settings.milvus:  # the embedded one answers no search once the mirror is full
            from infra.stores.index import Index

            watches["milvus"] = Watch("Milvus", Index(context.settings, context.switch.live).exists, stop)

    def _listen(self) -> socket.socket:
        host, port = self._context.settings.web_host, self._context.settings.web_port
        try:
            listener = listen(host, port)
        except OSError as error:
            raise FashionDNAError(f"cannot listen on {host}:{port}: {error}") from None
        log.info("serving", host=host, port=listener.getsockname()[1])
        return listener
