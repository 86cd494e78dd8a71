"""HTTP connections to one server, which are kept open between calls."""

import base64
import http.client
import os
import selectors
import socket
import ssl
import threading
import time
import urllib.parse
import urllib.request
import weakref
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import IO

BLOCK_SIZE = 64 << 10
MAX_IDLE = 16
# A router may drop a quiet connection without a word, and a call on it would then wait out its timeout.
MAX_IDLE_SECONDS = 30

# Each is a connection with the process that opened it and the time of its last use.
Idle = deque[tuple[http.client.HTTPConnection, int, float]]


class Connections:
    """Sends each request once. It repeats nothing and follows no redirect, so no doubt is hidden from its caller."""

    def __init__(self, url: str, ssl_context: ssl.SSLContext | None) -> None:
        parts = urllib.parse.urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or any(mark in url for mark in "?#@ "):
            raise ValueError("the URL must be the server's address, with its scheme, such as http://127.0.0.1:8080")
        secure = parts.scheme == "https"
        self._host, self._port = parts.hostname, parts.port or (443 if secure else 80)
        self._prefix = parts.path.rstrip("/")
        self._tls = (ssl_context or ssl.create_default_context()) if secure else None
        self._proxy = _proxy_for(parts.netloc) if secure else None
        self._idle: Idle = deque()
        weakref.finalize(self, _close_all, self._idle)

    def close(self) -> None:
        _close_all(self._idle)

    @contextmanager
    def exchange(
        self, method: str, target: str, headers: Mapping[str, bytes], body: bytes | IO[bytes] | None, seconds: float
    ) -> Iterator[http.client.HTTPResponse]:
        """Gives the answer to a request. Sending it and reading the answer together have that many seconds."""
        deadline = time.monotonic() + seconds
        connection = self._take_idle() or self._connect(seconds)
        try:
            with _cut_off(connection.sock, deadline - time.monotonic()):
                # A server may refuse an upload and hang up before it is all sent. Its answer can still be read.
                with suppress(BrokenPipeError, ConnectionResetError, ssl.SSLEOFError):
                    connection.request(method, self._prefix + target, body, headers)
                with connection.getresponse() as response:
                    yield response
                    reusable = response.isclosed() and not response.will_close
        except BaseException:
            connection.close()
            raise
        if reusable and len(self._idle) < MAX_IDLE:
            self._idle.append((connection, os.getpid(), time.monotonic()))
        else:
            connection.close()

    def _take_idle(self) -> http.client.HTTPConnection | None:
        while True:
            try:
                connection, owner, last_used = self._idle.pop()
            except IndexError:
                return None
            # After a fork, two processes on one connection could each read the other's answer.
            fresh = owner == os.getpid() and time.monotonic() - last_used < MAX_IDLE_SECONDS
            if fresh and not _has_hung_up(connection.sock):
                return connection
            connection.close()

    def _connect(self, seconds: float) -> http.client.HTTPConnection:
        host, port = (self._proxy.hostname or "", self._proxy.port or 80) if self._proxy else (self._host, self._port)
        if self._tls:
            connection: http.client.HTTPConnection = http.client.HTTPSConnection(
                host, port, timeout=seconds, blocksize=BLOCK_SIZE, context=self._tls
            )
        else:
            connection = http.client.HTTPConnection(host, port, timeout=seconds, blocksize=BLOCK_SIZE)
        if self._proxy:
            connection.set_tunnel(self._host, self._port, _proxy_headers(self._proxy))
        try:
            connection.connect()
        except BaseException:
            connection.close()
            raise
        return connection


@contextmanager
def _cut_off(sock: socket.socket, seconds: float) -> Iterator[None]:
    """Bounds a whole exchange. A socket's own timeout starts again with each byte that trickles in."""
    expired = threading.Event()

    def cut() -> None:
        expired.set()
        with suppress(OSError):
            socket.socket.shutdown(sock, socket.SHUT_RDWR)  # TLS's own shutdown is not safe beside a read.

    sock.settimeout(None)
    timer = threading.Timer(seconds, cut)
    timer.daemon = True
    timer.start()
    try:
        yield
    except Exception:
        if not expired.is_set():
            raise
    finally:
        timer.cancel()
        timer.join()
    if expired.is_set():
        raise TimeoutError("there was no whole answer in time")


def _has_hung_up(sock: socket.socket) -> bool:
    with selectors.DefaultSelector() as selector:
        selector.register(sock, selectors.EVENT_READ)
        return bool(selector.select(0))


def _close_all(idle: Idle) -> None:
    with suppress(IndexError):
        while True:
            idle.pop()[0].close()


def _proxy_for(address: str) -> urllib.parse.SplitResult | None:
    url = urllib.request.getproxies().get("https")
    if not url or urllib.request.proxy_bypass(address):
        return None
    proxy = urllib.parse.urlsplit(url if "://" in url else f"http://{url}")
    if proxy.scheme != "http" or not proxy.hostname:
        raise ValueError("HTTPS_PROXY must be an http URL, such as http://proxy.example:3128")
    return proxy


def _proxy_headers(proxy: urllib.parse.SplitResult) -> dict[str, str]:
    if not proxy.username:
        return {}
    credentials = urllib.parse.unquote_to_bytes(f"{proxy.username}:{proxy.password or ''}")
    return {"Proxy-Authorization": "Basic " + base64.b64encode(credentials).decode()}
