"""Just enough of an LTTng 2.15 relay to list one CTF 2 session, which the installed LTTng cannot make."""

import contextlib
import socketserver
import struct
import threading

CONNECT, LIST_SESSIONS, CREATE_SESSION = 1, 2, 8
FORMAT_CTF_2 = 1


class Viewer(socketserver.StreamRequestHandler):
    def handle(self):
        host, name = b"newer-host", b"modern"
        record = struct.pack(">Q6I", 1, 1_000_000, 0, 0, len(host), len(name), FORMAT_CTF_2) + host + name
        replies = {CONNECT: struct.pack(">QIII", 1, 2, 15, 0), CREATE_SESSION: struct.pack(">I", 1),
                   LIST_SESSIONS: struct.pack(">I", 1) + record}
        with contextlib.suppress(ConnectionError):
            while header := self.rfile.read(16):
                size, command, _ = struct.unpack(">QII", header)
                self.rfile.read(size)
                self.wfile.write(replies[command])


@contextlib.contextmanager
def ctf2_relay(port):
    with socketserver.ThreadingTCPServer(("127.0.0.1", port), Viewer) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
