"""A loopback HTTP server that answers with a function, and remembers what it was asked."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Asked:
    method: str
    target: str
    headers: dict
    body: bytes
    at: float = field(default_factory=time.monotonic)

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def params(self):
        return dict(parse_qsl(urlsplit(self.target).query))


@dataclass
class Reply:
    body: str | bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    kind: str = "text/html; charset=utf-8"


@dataclass
class Raw:
    """Writes to the socket as it likes, and then the connection closes."""

    write: Callable


class Server(ThreadingHTTPServer):
    request_queue_size = 128
    poll_seconds = 0.02  # how soon it notices that it should stop

    def __init__(self, answer=None, address="127.0.0.1"):
        super().__init__((address, 0), Handler)
        if answer:
            self.answer = answer
        self.origin = f"http://{address}:{self.server_port}"
        self.asked = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(self.poll_seconds,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        pass

    def asked_for(self, prefix):
        return [asked for asked in self.asked if asked.path.startswith(prefix)]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        asked = Asked(self.command, self.path, headers, body)
        self.server.asked.append(asked)
        reply = self.server.answer(asked) or Reply("<h1>Not found</h1>", 404)
        if isinstance(reply, Raw):
            self.close_connection = True
            reply.write(self.connection)
            return
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        self.send_response(reply.status)
        sent = {"Content-Type": reply.kind, "Content-Length": len(body)} | reply.headers
        for name, value in sent.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass
