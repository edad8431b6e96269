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
    text: str

    def json(self):
        return json.loads(self.text)


class Daemon:
    """`clrwatch serve` on a free port. The constructor returns once /healthz answers."""

    def __init__(self, sandbox, *flags, env=None, unprivileged=False):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        program = sandbox.reachable(BUILD, unprivileged) / CLRWATCH.name
        self.process = sandbox.spawn(program, "serve", "--listen", f"127.0.0.1:{self.port}", *flags, env=env,
                                     unprivileged=unprivileged)
        self._ended_by_test = False
        self._await_ok("/healthz")

    @property
    def log(self):
        return self.process.log

    def request(self, path, method="GET", headers=None, body=None):
        """Returns the Response, whatever its status."""
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=DEADLINE)) as connection:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return Response(response.status, response.headers, response.read().decode())

    def get(self, path):
        """Returns the JSON of an answer that has to be a 200."""
        response = self.request(path)
        assert response.status == 200, f"GET {path} gave {response.status}: {response.text}"
        return response.json()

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
