"""`clrwatch report` on sound recordings."""

import pytest

from support.recordings import FIXTURES, name_of, report


@pytest.mark.sanitize
@pytest.mark.parametrize("recording", FIXTURES, ids=name_of)
def test_every_event_is_read(recording):
    assert report(recording.archive)["ingest"]["events"] == recording.truth["events"]
