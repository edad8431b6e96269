"""Waiting for a condition instead of for a time."""

import time

# Seconds. Generous, because a deadline only costs time when the test is failing anyway.
DEADLINE = 60


def wait_for(condition, deadline=DEADLINE, *, until=bool, what=None):
    """Calls `condition` until `until` accepts its value, and returns that value.

    An AssertionError from either counts as "not yet". The failure shows the last value or assertion:

        wait_for(lambda: daemon.get("/api/v1/status"), until=lambda status: status["ingest"]["events"] > 0)
    """
    __tracebackhide__ = True
    give_up = time.monotonic() + deadline
    while True:
        try:
            value = condition()
            if until(value):
                return value
            last = f"last value: {value!r}"
        except AssertionError as error:
            last = f"last assertion: {error}"
        if time.monotonic() > give_up:
            raise AssertionError(f"waited {deadline} s for {what or getattr(condition, '__name__', condition)}; {last}")
        time.sleep(0.05)


def eventually(check, deadline=DEADLINE):
    """Calls `check`, a function made of assertions, until they all hold."""
    __tracebackhide__ = True
    return wait_for(check, deadline, until=lambda _: True)
