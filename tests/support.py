"""A photo host that can misbehave, and checks that several tests share."""

import json
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import numpy as np

from benchmarks.system import eventually
from infra.kafka.loop import run_stage


class PhotoHost:
    """Serves `routes`: a path to bytes, to (status, headers), or to a function of the request handler."""

    def __init__(self, port=0):
        self.routes, self.hits, self.targets = {}, Counter(), []
        self.release = threading.Event()
        host = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                path = unquote(self.path.partition("?")[0])
                host.targets.append(self.path)
                host.hits[path] += 1
                answer = host.routes.get(path, (404, {}))
                with suppress(OSError):
                    self.answer(answer(self) if callable(answer) else answer)

            def answer(self, answer):
                if answer is None:
                    return
                status, headers, body = (200, {}, answer) if isinstance(answer, bytes) else (*answer, b"")
                self.send_response(status)
                for name, value in {"Content-Length": len(body), **headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 256

        self._server = Server(("127.0.0.1", port), Handler)
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def serve(self, path, answer):
        self.routes[path] = answer
        return f"http://127.0.0.1:{self.port}{path}"

    def held(self, answer):
        """An answer that waits for `release`."""
        return lambda _: self.release.wait(120) and answer

    def close(self):
        self.release.set()
        self._server.shutdown()
        self._server.server_close()


def drip(handler):
    handler.send_response(200)
    handler.end_headers()
    for _ in range(600):
        handler.wfile.write(b"\xff")
        time.sleep(0.1)


def write_catalog(path, events):
    path.write_text("".join(json.dumps(event) + "\n" for event in events))
    return path


def embedded(system, article_id, version="starter"):
    return eventually(lambda: system.in_topic(f"embeddings.{version}").get(article_id))


def letters(system, article_id):
    return [
        letter for letter in system.in_topic("dead-letters").values() if letter["article_id"] == article_id
    ]


def letter(system, article_id):
    (only,) = eventually(lambda: letters(system, article_id))
    return only


def times_embedded(system, version="starter"):
    return Counter(
        message.key().decode() for message in system.log(f"embeddings.{version}") if message.value()
    )


def assert_stores_agree(system, version="starter", collection="articles"):
    """One row an article in each store, with the topic's own vector and revision. Returns the topic's."""
    topic = system.in_topic(f"embeddings.{version}")
    for rows in (system.in_index(collection), system.in_lake(version)):
        assert sorted(row["article_id"] for row in rows) == sorted(topic)
        for row in rows:
            record = topic[row["article_id"]]
            assert (row["model_version"], row["revision"]) == (version, record["revision"])
            assert dict(row["attributes"]) == record["attributes"]
            np.testing.assert_array_equal(np.array(row["embedding"], dtype=np.float64), record["embedding"])
    return topic


@contextmanager
def running(context, *stages):
    stop = threading.Event()
    threads = [
        threading.Thread(target=run_stage, args=(context.kafka, stage, "test", context.health, stop))
        for stage in stages
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join()
