"""A webhook receiver on loopback."""

import http.client
import http.server
import json
import threading
import time
from dataclasses import dataclass, field

from .ports import free_port
from .waiting import DEADLINE, wait_for


@dataclass
class Post:
    path: str
    headers: http.client.HTTPMessage
    body: object  # parsed JSON
    status: int  # what it was answered
    arrived: float  # by time.monotonic()


@dataclass
class Answer:
    """Stands in place of a bare status."""
    status: int
    headers: dict = field(default_factory=dict)
    body: bytes = b""


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        receiver = self.server.receiver
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        answer = receiver.statuses.pop(0) if receiver.statuses else receiver.status
        answer = answer if isinstance(answer, Answer) else Answer(answer)
        receiver.posts.append(Post(self.path, self.headers, body, answer.status, time.monotonic()))
        receiver.may_answer.wait(DEADLINE)
        self.send_response(answer.status)
        for name, value in {**answer.headers, "Content-Length": len(answer.body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(answer.body)

    def log_message(self, *_):
        pass


class _Server(http.server.ThreadingHTTPServer):
    def handle_error(self, *_):
        """A sender that has timed out is gone before its answer."""


class Receiver:
    """Keeps every post. It answers with `statuses` in turn and then with `status`, and only while `may_answer` is set.

        with Receiver() as receiver:
            ...  # configure `[webhook]` with `url = receiver.url`
            alert = receiver.alert("JitStorm", "firing")
    """

    def __init__(self, statuses=(), status=200, tls=None):
        """`tls` is an ssl.SSLContext, for HTTPS."""
        self.posts, self.statuses, self.status = [], list(statuses), status
        self.may_answer = threading.Event()
        self.may_answer.set()
        self.port = free_port()
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}/hook"
        self._server = _Server(("127.0.0.1", self.port), _Handler)
        self._server.receiver = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.may_answer.set()
        self._server.shutdown()
        self._server.server_close()

    def messages(self, rule=None, status=None):
        """The bodies that it has accepted, in order."""
        return [post.body for post in self.posts if post.status // 100 == 2
                and rule in (None, post.body["alert"]["rule"]) and status in (None, post.body["status"])]

    def alert(self, rule, status, deadline=DEADLINE):
        """Waits for word that an alert of this rule is "firing" or "resolved", and returns the latest such alert."""
        return wait_for(lambda: self.messages(rule, status), deadline, what=f"{rule} to be {status}")[-1]["alert"]
