"""The timeline, and with it the flame view that stacks use too."""

import re

from selenium.webdriver import Keys

from support.live import processes
from support.ports import free_port
from support.recordings import KILLED
from support.views import ALL_OPERATIONS
from support.waiting import wait_for

INKED_PIXELS = """
    const canvas = document.querySelector("canvas"), { width, height } = canvas;
    const copy = new OffscreenCanvas(width, height).getContext("2d");
    copy.drawImage(canvas, 0, 0);
    return copy.getImageData(0, 30, width, height - 30).data.filter((value, at) => at % 4 === 3 && value).length;"""


def open_timeline(page, url, daemon):
    identifier = processes(daemon)[0]["id"]
    page.open(f"{url}/#/process/{identifier}/timeline")
    page.await_text("section", "Slowest", "Thread")
    return f"/api/v1/processes/{identifier}/timeline"


def zoom_of(page):
    return re.search(r"zoom=([^&]+)", page.await_address("zoom="))[1]


def test_filters_keep_the_zoom_and_apply_to_downloads(page, detailed):
    open_timeline(page, detailed.url, detailed)
    page.find(".surface").send_keys("++")
    zoom = zoom_of(page)
    for kind in "type", "r2r_found", "r2r_not_found", "bind", "assembly":
        before = page.texts(".summary")
        page.click(f"input[name={kind}]")
        wait_for(lambda: page.texts(".summary") != before)
    compiled = KILLED.truth["processes"][0]["self_reported"]["jit_count"]
    page.await_text(".summary", f"{compiled} operations in")
    page.click("input[name=nested]")
    wait_for(lambda: set(page.texts("tbody td:nth-child(5)")) == {"–"})

    page.open(page.address())
    page.await_text(".summary", f"{compiled} operations in")
    assert not page.find("input[name=nested]").is_selected() and zoom_of(page) == zoom
    page.click("a", "timeline.csv")
    wait_for((page.downloads / "timeline.csv").exists)
    wait_for(lambda: len((page.downloads / "timeline.csv").read_text().splitlines()) == compiled + 1)


def test_a_slow_operation_and_a_search_lead_to_their_bars(page, detailed):
    slowest = detailed.get(open_timeline(page, detailed.url, detailed))["slowest"][0]
    page.click("tbody a")
    page.await_text(".readout", slowest["name"], f"thread {slowest['thread']}")
    assert page.run("const { top, bottom } = document.querySelector('.readout').getBoundingClientRect();"
                    "return top >= 0 && bottom <= innerHeight")

    page.type("input[name=search]", "program.main")
    wait_for(lambda: {"Program.Main" in name for name in page.texts("tbody td:first-child")} == {True})
    page.click("button", "Next match")
    found = page.await_text(".readout", "Program.Main")
    page.find(".surface").send_keys(Keys.RIGHT)
    wait_for(lambda: page.texts(".readout") != [found])


def test_thousands_of_threads_are_drawn_to_the_last_and_a_zoom_fetches_what_was_merged(page, replayed):
    daemon, ids = replayed("detailed", {"threads": ("Crowds", "threads", 1700), "mvc": ("Crowds", "mvc", free_port())})
    threads = daemon.get(f"/api/v1/processes/{ids['threads']}/timeline?phase=all&bars=1")["threads"]
    page.open(f"{daemon.url}/#/process/{ids['threads']}/timeline?phase=all")
    page.await_text(".summary", f"on {len(threads):,} threads")
    assert len(threads) > 1700 and page.run(INKED_PIXELS) > 1000
    page.run("document.querySelector('.flame').scrollTop = 1e9; dispatchEvent(new Event('resize'))")
    assert page.run("return document.querySelector('.flame').scrollTop") > 50000 and page.run(INKED_PIXELS) > 1000

    path = f"/api/v1/processes/{ids['mvc']}/timeline?phase=all&{ALL_OPERATIONS}"
    operations = daemon.get(path)["operations"]
    page.go(f"/process/{ids['mvc']}/timeline?phase=all")
    page.await_text(".summary", f"{len(operations):,} operations", "are merged until you zoom")
    slowest = max(operations, key=lambda each: each["inclusive_seconds"] or 0)
    page.await_text("tbody tr:first-child", slowest["name"], str(slowest["thread"]))

    # The shortest operation has a bar of its own only once the zoom has fetched it.
    page.go(f"/process/{ids['mvc']}/timeline?phase=all&slowest.sort=inclusive_seconds&slowest.order=asc")
    page.find("th[aria-sort=ascending]")
    page.click("tbody a")
    assert "short operations" not in page.await_text(".readout", "thread")
