"""Just enough of an LTTng 2.15 relay to serve a recording as a live CTF 2 session, which older LTTng cannot make."""

import contextlib
import socketserver
import struct
import threading

from .recordings import metadata_of, packets_of, streams_of

CONNECT, LIST_SESSIONS, ATTACH, GET_NEXT_INDEX, GET_PACKET, GET_METADATA, GET_NEW_STREAMS, CREATE_SESSION = range(1, 9)
OK, NOTHING_NEW, BEACON = 1, 2, 5
FLAG_NEW_METADATA = FORMAT_CTF_2 = 1
MINOR_WITH_CTF_2 = 15
METADATA_PIECE = 1000


class Viewer(socketserver.StreamRequestHandler):
    """A data stream's id is its place in the list, and the metadata stream comes last."""

    def handle(self):
        self.metadata = metadata_of(self.server.folder).read_bytes()
        self.streams = streams_of(self.server.folder)
        self.contents = [stream.read_bytes() for stream in self.streams]
        self.unread = [packets_of(stream) for stream in self.streams]
        self.end_ns = max(self.times(number, packets[-1])[1] for number, packets in enumerate(self.unread))
        answers = {CONNECT: self.connect, LIST_SESSIONS: self.list_sessions, ATTACH: self.attach,
                   GET_NEXT_INDEX: self.next_index, GET_PACKET: self.packet, GET_METADATA: self.next_metadata,
                   GET_NEW_STREAMS: lambda _: struct.pack(">II", NOTHING_NEW, 0),
                   CREATE_SESSION: lambda _: struct.pack(">I", OK)}
        with contextlib.suppress(ConnectionError):
            while header := self.rfile.read(16):
                size, command, _ = struct.unpack(">QII", header)
                self.wfile.write(answers[command](self.rfile.read(size)))

    def times(self, number, packet):
        return struct.unpack_from("<QQ", self.contents[number], packet.offset + 32)

    def connect(self, request):
        _, _, self.minor, _ = struct.unpack(">QIII", request)
        return struct.pack(">QIII", 1, 2, MINOR_WITH_CTF_2, 0)

    def list_sessions(self, _):
        if self.minor < MINOR_WITH_CTF_2:
            return struct.pack(">I", 0)
        host, name = b"fixture", b"modern"
        return struct.pack(">IQ6I", 1, 1, 100_000, 0, 0, len(host), len(name), FORMAT_CTF_2) + host + name

    def attach(self, _):
        names = [stream.name for stream in self.streams] + ["metadata"]
        return struct.pack(">II", OK, len(names)) + b"".join(
            struct.pack(">QQI4096s255s", number, 1, name == "metadata", b"ust/uid/0/64-bit", name.encode())
            for number, name in enumerate(names))

    def next_metadata(self, _):
        piece, self.metadata = self.metadata[:METADATA_PIECE], self.metadata[METADATA_PIECE:]
        return struct.pack(">QI", len(piece), OK if piece else NOTHING_NEW) + piece

    def next_index(self, request):
        [number], flags = struct.unpack(">Q", request), FLAG_NEW_METADATA if self.metadata else 0
        if not self.unread[number]:
            self.end_ns += 1_000_000
            return struct.pack(">32xQ16xII", self.end_ns, BEACON, flags)
        packet = self.unread[number].pop(0)
        return struct.pack(">5Q16xII", packet.offset, 8 * packet.size, 8 * packet.content_size,
                           *self.times(number, packet), OK, flags)

    def packet(self, request):
        number, offset, size = struct.unpack(">QQI", request)
        return struct.pack(">III", OK, size, 0) + self.contents[number][offset:offset + size]


@contextlib.contextmanager
def ctf2_relay(port, folder):
    with socketserver.ThreadingTCPServer(("127.0.0.1", port), Viewer) as server:
        server.daemon_threads, server.folder = True, folder
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
