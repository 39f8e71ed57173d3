"""Targets on loopback. No test can deliver anywhere else, whatever address it makes up."""

import socket
import threading
import time
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from app.platform.outbound import sending

OPEN_PORTS = set()


class Receiver(ThreadingHTTPServer):
    """Keeps each request's headers and body. It answers with `status` and `body` while `answering` is set."""

    def __init__(self, status, headers, tls):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.status, self.answer_headers, self.requests = status, headers, []
        self.body = b""
        self.url = f"http://127.0.0.1:{self.server_port}/hook"
        self.answering = threading.Event()
        self.answering.set()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((dict(self.headers), body))
        self.server.answering.wait()
        with suppress(OSError):
            self.send_response(self.server.status)
            for header in self.server.answer_headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(self.server.body)

    do_GET = do_PUT = do_POST

    def log_message(self, *_):
        pass


@pytest.fixture(scope="session", autouse=True)
def only_own_receivers():
    def resolve(_host, port):
        if port not in OPEN_PORTS:
            raise socket.gaierror
        return ["127.0.0.1"]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sending, "resolve", resolve)
        yield


@pytest.fixture
def receiver():
    """`receiver(status=204, tls=None, **headers)` is a new Receiver."""
    with ExitStack() as closing:

        def start(status=204, tls=None, **headers):
            server = closing.enter_context(Receiver(status, headers, tls))
            threading.Thread(target=server.serve_forever, args=(0.02,)).start()
            OPEN_PORTS.add(server.server_port)
            closing.callback(server.shutdown)
            closing.callback(server.answering.set)
            closing.callback(OPEN_PORTS.discard, server.server_port)
            return server

        yield start


def eventually(check, seconds=90):
    """What `check` returns, once that is true."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.05)
    return result
