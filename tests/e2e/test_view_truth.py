"""The views against the maps that were derived through Babeltrace, for the recordings beside the checkout."""

from collections import Counter

import pytest

from support.live import processes
from support.recordings import external_with_truth, name_of
from support.views import ALL_OPERATIONS, EVERYTHING, column, nanoseconds, view_path

REASONS = {"0": "small_allocation", "1": "induced", "4": "large_allocation"}
ROOTS = {"0": "stack", "1": "finalizer_queue", "2": "handles", "3": "older_generations", "6": "dependent_handles",
         "7": "newly_finalizable", "9": "background"}
HANDLES = {"0": "weak_short", "1": "weak_long", "2": "strong", "3": "pinned", "6": "dependent", "10": "weak_interior"}
HEAPS = {"0": "small", "1": "large"}


@pytest.mark.parametrize("recording", external_with_truth(), ids=name_of)
def test_every_map_is_matched(serve, recording):
    daemon = serve("--replay", recording.folder).ready()
    [process], [truth] = processes(daemon), [each["derived_whole_trace"] for each in recording.truth["processes"]]
    unchecked = {key for key, value in truth.items() if isinstance(value, dict)} - {"events"}

    def expect(key, found, names=None):
        assert found == {names[name] if names else name: count for name, count in truth.get(key, {}).items() if count}
        unchecked.discard(key)

    def nonzero(counts):
        return {name: count for name, count in counts.items() if count}

    jit, gc, roots, exceptions = (daemon.get(view_path(process, f"{name}?{EVERYTHING}"))
                                  for name in ("jit", "gc", "roots", "exceptions"))
    expect("jit_by_module", column(jit["by_module"], "module", "methods"))
    expect("jit_by_tier", column(jit["by_tier"], "tier", "methods"))
    threads = daemon.get(view_path(process, f"timeline?kind=jit&{ALL_OPERATIONS}"))["threads"]
    expect("jit_by_thread", {str(row["thread"]): row["operations"] for row in threads})
    # The truth has fewer causes, and counts stubs as one.
    causes = Counter(il_stub=jit["totals"]["by_class"]["stub"])
    for row in jit["by_cause"]:
        causes[row["cause"] if row["cause"] in truth["jit_dynamic_by_cause"] else "other_dynamic"] += row["methods"]
    expect("jit_dynamic_by_cause", nonzero(causes))
    assert jit["failed"]["count"] + jit["failed"]["unfinished"] == truth["jit_unfinished"]

    expect("gc_by_generation", Counter(str(row["generation"]) for row in gc["collections"]))
    expect("gc_by_reason", gc["by_reason"], REASONS)
    expect("gc_by_type", nonzero(gc["by_type"]))
    expect("allocated_bytes_by_kind", column(gc["allocation"]["by_kind"], "kind", "bytes"), HEAPS)
    assert list(gc["size_bytes"].values()) == truth["last_generation_sizes"]
    assert nanoseconds(gc["pauses"]["not_for_gc"]["seconds"]) == truth.get("other_pause_ns", 0)

    expect("mark_bytes_by_root_kind", column(roots["by_source"], "source", "bytes"), ROOTS)
    handles = roots["handles"]["by_kind"] if roots["handles"] else []
    expect("handles_created_by_kind", column(handles, "kind", "assignments"), HANDLES)
    expect("exceptions_by_type", column(exceptions["by_type"], "type", "count"))
    assert not unchecked
