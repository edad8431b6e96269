"""A proxy before a daemon, for what the daemon cannot be made to do on cue: stall halfway, or give rare data."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Proxy:
    def __init__(self, daemon):
        self.edits = {}  # by the last word of a path, a function that changes the JSON in place
        self.stalled = None  # the last word of the path whose answers stop halfway
        self._closing = threading.Event()
        proxy = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                with contextlib.suppress(ConnectionError):
                    proxy._pass_on(self, daemon.request(self.path))

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self._server.request_queue_size = 64
        self._server.server_bind()
        self._server.server_activate()
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def _pass_on(self, client, response):
        word, body = client.path.split("?")[0].split("/")[-1], response.body
        if word in self.edits and response.status == 200:
            answer = response.json()
            self.edits[word](answer)
            body = json.dumps(answer).encode()
        client.send_response(response.status)
        client.send_header("Content-Type", response.headers["Content-Type"])
        client.send_header("Content-Length", len(body))
        client.send_header("Cache-Control", "no-store")
        client.end_headers()
        if word != self.stalled:
            client.wfile.write(body)
            return
        client.wfile.write(body[:len(body) // 2])
        self._closing.wait()

    def close(self):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()
