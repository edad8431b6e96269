"""Running `clrwatch serve` and reading its HTTP answers."""

import contextlib
import http.client
import json
import re
import signal
from dataclasses import dataclass

from .paths import BUILD, CLRWATCH
from .ports import free_port
from .waiting import DEADLINE, wait_for

SANITIZER_REPORT = re.compile(r"(ERROR|WARNING|FATAL|SUMMARY): \w+Sanitizer|: runtime error: ")


@dataclass
class Response:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    def json(self):
        return json.loads(self.text)


def exchange(connection, path, method="GET", headers=None, body=None):
    connection.request(method, path, body, headers or {})
    response = connection.getresponse()
    return Response(response.status, response.headers, response.read())


def assert_problem(response, status):
    """Checks the form of RFC 9457, and returns the body."""
    assert response.status == status, response.text
    assert response.headers["Content-Type"] == "application/problem+json"
    problem = response.json()
    assert (problem["type"], problem["status"]) == ("about:blank", status)
    assert problem["title"] and problem["detail"]
    return problem


class Daemon:
    """`clrwatch serve` on a free port. The constructor returns once /healthz answers.

    `tls` is the client's SSLContext, for a daemon whose flags switch TLS on.
    """

    def __init__(self, sandbox, *flags, env=None, unprivileged=False, tls=None, program=None, port=None):
        self.port = port or free_port()
        self.tls = tls
        self.headers = {}  # for every request
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        program = program or sandbox.reachable(BUILD, unprivileged) / CLRWATCH.name
        self.process = sandbox.spawn(program, "serve", "--listen", f"127.0.0.1:{self.port}", *flags, env=env,
                                     unprivileged=unprivileged)
        self._ended_by_test = False
        self._await_ok("/healthz")

    @property
    def log(self):
        return self.process.log

    def connect(self):
        """Returns a context manager for a connection that can serve several requests."""
        if self.tls:
            return contextlib.closing(
                http.client.HTTPSConnection("127.0.0.1", self.port, timeout=DEADLINE, context=self.tls))
        return contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=DEADLINE))

    def request(self, path, method="GET", headers=None, body=None):
        """Returns the Response, whatever its status."""
        with self.connect() as connection:
            return exchange(connection, path, method, {**self.headers, **(headers or {})}, body)

    def get(self, path):
        """Returns the JSON of an answer that has to be a 200."""
        response = self.request(path)
        assert response.status == 200, f"GET {path} gave {response.status}: {response.text}"
        return response.json()

    def metric(self, name, headers=None):
        """The value of clrwatch_NAME, which has no labels. /metrics may be up to a second old."""
        return float(re.search(rf"^clrwatch_{name} (\S+)$", self.request("/metrics", headers=headers).text, re.M)[1])

    def reload(self):
        """Sends SIGHUP, and returns whether the daemon took the new configuration."""
        def outcomes():
            return re.findall("reloaded the configuration|the old settings stay", self.log)

        before = len(outcomes())
        self.process.send_signal(signal.SIGHUP)
        return wait_for(outcomes, until=lambda found: len(found) > before)[-1].startswith("reloaded")

    def ready(self):
        self._await_ok("/readyz")
        return self

    def _await_ok(self, path):
        def status():
            with contextlib.suppress(ConnectionError):
                return self.request(path).status

        wait_for(status, until=lambda code: code == 200 or not self.process.running, what=f"a 200 from {path}")
        assert self.process.running, f"clrwatch ended with status {self.process.wait()}:\n{self.log}"

    def stop(self, number=signal.SIGTERM):
        """Fails unless the daemon exits with 0 and no sanitizer has spoken."""
        if self._ended_by_test:
            return
        self._ended_by_test = True
        status = self.process.stop(number)
        assert not SANITIZER_REPORT.search(self.log), f"a sanitizer reported:\n{self.log}"
        assert status == 0, f"clrwatch ended with status {status}:\n{self.log}"

    def kill(self):
        self._ended_by_test = True
        self.process.kill()
