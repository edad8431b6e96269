"""What happens to a test that this machine or this user cannot run."""

import os

import pytest

from .sandbox import IS_ROOT


def unavailable(reason):
    """Skips the test, except in CI, where a skip would hide that nothing was checked."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def require_root(why):
    """A fixture calls this; a test carries the mark needs_root(why) instead."""
    if not IS_ROOT:
        unavailable(f"only root can run this test, which {why}")
