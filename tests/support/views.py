"""The detail views, from `clrwatch report --view` and from a daemon."""

import json
import subprocess

from .recordings import metadata_of, run_clrwatch, streams_of

EVERYTHING = "limit=10000"
ALL_OPERATIONS = "limit=200000"


def view_text(trace, query, *flags):
    """Returns what `report --view` prints, which has to succeed, and its warnings."""
    result = run_clrwatch("report", "--view", query, *flags, trace)
    assert result.returncode == 0, result.stderr
    return result.stdout, result.stderr


def view(trace, query, *flags):
    return json.loads(view_text(trace, query, *flags)[0])


def view_path(process, query):
    return f"/api/v1/processes/{process['id']}/{query}"


def column(rows, key, value):
    """A table as a map, without its zeros."""
    return {row[key]: row[value] for row in rows if row[value]}


def nanoseconds(seconds):
    """What has no measured time takes none."""
    return round((seconds or 0) * 1e9)


def replace_in_events(folder, old, new):
    """Pads with NULs to the old length, so that no offset moves."""
    assert len(new) <= len(old)
    contents = {stream: stream.read_bytes() for stream in streams_of(folder)}
    assert any(old in content for content in contents.values())
    for stream, content in contents.items():
        stream.write_bytes(content.replace(old, new.ljust(len(old), b"\0")))


def rename_events(folder, names):
    """Rewrites the metadata as plain text, in which a name may grow."""
    metadata = metadata_of(folder)
    text = subprocess.run(["babeltrace2", "--output-format=ctf-metadata", metadata.parent], check=True,
                          capture_output=True, text=True).stdout
    for old, new in names.items():
        assert f':{old}"' in text
        text = text.replace(f':{old}"', f':{new}"')
    metadata.write_text(text if text.startswith("/* CTF") else "/* CTF 1.8 */\n" + text)


def record(lttng, start, *steps, profile="detailed", env=None, **session):
    """Runs the steps under a new disk session, and returns its folder and the process's report at their end."""
    if not lttng.has_sessiond():
        lttng.start_sessiond()
    recording = lttng.disk_session(profile=profile, **session)
    program = start(*steps, "report", "wait", profile=profile, env=env)
    own = program.report()
    program.kill()
    recording.stop()
    return recording.path, own
