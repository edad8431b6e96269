"""Loopback ports for servers that a test starts."""

import random
import socket

# Below the kernel's range for outgoing connections, which could take a port before its server binds it.
CANDIDATES = range(20000, 32000)

_claims = []


def free_port():
    """Returns a port that nothing uses and that no other test run will be given while this one lives."""
    for port in random.sample(CANDIDATES, 200):
        claim = socket.socket(socket.AF_UNIX)
        try:
            claim.bind(f"\0clrwatch-test-port-{port}")
            with socket.socket() as trial:
                trial.bind(("127.0.0.1", port))
        except OSError:
            claim.close()
            continue
        _claims.append(claim)
        return port
    raise RuntimeError("found no free port")


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
