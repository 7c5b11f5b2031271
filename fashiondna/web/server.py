"""The `web` service."""

import socket
import sys
import threading

import structlog
import uvicorn

from fashiondna.web.app import create_app
from fashiondna.web.resources import Resources
from fashiondna.web.shop import Shop
from infra.background import in_daemon_thread
from infra.embedded.ports import listen
from infra.errors import FashionDNAError
from infra.service import Context, Task

log = structlog.get_logger()


class WebServer(Task):
    def __init__(self, context: Context) -> None:
        self._context = context
        self._resources = Resources(context, context.settings.folder("mirrors") / context.replica)

    def run(self, stop: threading.Event) -> None:
        context, resources = self._context, self._resources
        sys.setswitchinterval(0.001)  # a request waits this long for the mirror's thread, many times over
        resources.follower(context.switch.live)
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
                Shop(resources).warm_up()
                while not serving.done() and not stop.is_set():
                    running = context.switch.running
                    for version in running:  # so that a promotion finds its mirror full
                        resources.follower(version)
                    resources.keep_only(running)
                    context.health.report("web")
                    stop.wait(0.5)
            finally:
                server.should_exit = True
                serving.result()
                resources.stop()

    def _listen(self) -> socket.socket:
        host, port = self._context.settings.web_host, self._context.settings.web_port
        try:
            listener = listen(host, port)
        except OSError as error:
            raise FashionDNAError(f"cannot listen on {host}:{port}: {error}") from None
        log.info("serving", host=host, port=listener.getsockname()[1])
        return listener
