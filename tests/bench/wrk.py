"""HTTP load from wrk."""

import re


class Wrk:
    """Sends requests on one thread for so many seconds."""

    def __init__(self, sandbox, url, connections, seconds):
        self._process = sandbox.spawn("wrk", "--threads=1", f"--connections={connections}", f"--duration={seconds}s",
                                      "--timeout=30s", url)

    def finish(self):
        """Returns the number of answers, all of which have to be successes."""
        status, output = self._process.wait(), self._process.log
        assert status == 0 and "Non-2xx" not in output and "Socket errors" not in output, f"wrk failed: {output}"
        return int(re.search(r"(\d+) requests in", output)[1])
