"""Headless Firefox, driven through its own Marionette protocol, since Debian has no geckodriver."""

import contextlib
import json
import socket

from .browser import Reader
from .ports import free_port
from .waiting import DEADLINE, wait_for

# No name resolves, so nothing in the background reaches another host.
PREFERENCES = {
    "network.dns.disabled": True, "network.trr.mode": 5, "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False, "network.connectivity-service.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False, "app.normandy.enabled": False, "dom.push.enabled": False,
    "fission.autostart": False, "dom.ipc.processPrelaunch.enabled": False,
}


class Firefox(Reader):
    def __init__(self, sandbox):
        """It ends with the sandbox."""
        port, profile = free_port(), sandbox.folder / "firefox"
        profile.mkdir()
        (profile / "user.js").write_text("".join(f"user_pref({json.dumps(name)}, {json.dumps(value)});\n"
                                                 for name, value in {**PREFERENCES, "marionette.port": port}.items()))
        self.process = sandbox.spawn("firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", profile,
                                     env={"HOME": str(profile), "MOZ_CRASHREPORTER_DISABLE": "1"})

        def connect():
            with contextlib.suppress(ConnectionError):
                return socket.create_connection(("127.0.0.1", port), timeout=2 * DEADLINE)

        self._stream = wait_for(connect, 2 * DEADLINE, what="Firefox to listen").makefile("rwb")
        self._receive()  # its greeting
        self._command("WebDriver:NewSession")
        self._command("WebDriver:SetWindowRect", width=1280, height=900)

    def _receive(self):
        """A message is its length, a colon, and JSON."""
        digits = b""
        while (byte := self._stream.read(1)) != b":":
            assert byte, f"Firefox has closed the connection:\n{self.process.log}"
            digits += byte
        return json.loads(self._stream.read(int(digits)))

    def _command(self, name, **parameters):
        message = json.dumps([0, 0, name, parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert not error, f"{name}: {error}"
        return result

    def open(self, url):
        self._command("WebDriver:Navigate", url=url)

    def run(self, script, *arguments):
        return self._command("WebDriver:ExecuteScript", script=script, args=arguments)["value"]

    def type(self, selector, keys):
        [identifier] = self.find(selector).values()
        self._command("WebDriver:ElementSendKeys", id=identifier, text=keys)

    def quit(self):
        self._command("Marionette:Quit")
        self._stream.close()
        self.process.wait()
