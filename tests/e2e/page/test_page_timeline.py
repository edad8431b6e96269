"""The timeline, and with it the flame view that stacks use too."""

import re

from selenium.webdriver import Keys

from support.live import processes
from support.recordings import KILLED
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
    return re.search(r"zoom=([^&]+)", page.driver.current_url)[1]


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

    page.open(page.driver.current_url)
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
    assert page.texts(".readout") != [found]


def test_thousands_of_threads_are_drawn_to_the_last(page, proxy, detailed):
    def many_threads(timeline):
        thread, operation = timeline["threads"][0], timeline["slowest"][0]
        timeline["threads"] = [{**thread, "thread": number} for number in range(1, 3001)]
        timeline["operations"] = [{**operation, "thread": number, "depth": 0, "name": f"Job{number}.Run()"}
                                  for number in range(1, 3001)]

    between = proxy(detailed)
    between.edits["timeline"] = many_threads
    open_timeline(page, between.url, detailed)
    page.await_text(".summary", "3,000 threads")
    assert page.run(INKED_PIXELS) > 1000
    page.type("input[name=search]", "Job3000.")
    page.await_address("Job3000.")
    wait_for(lambda: page.click("button", "Next match") or "thread 3000" in page.texts(".readout")[0])
    assert page.run("return document.querySelector('.flame').scrollTop") > 100000 and page.run(INKED_PIXELS) > 1000


def test_a_zoom_fetches_the_operations_that_were_merged(page, proxy, detailed):
    between = proxy(detailed)
    between.edits["timeline"] = lambda timeline: timeline.update(merged_below_seconds=0.001)
    open_timeline(page, between.url, detailed)
    page.await_text(".summary", "below 1 ms are merged")
    page.click("tbody a")
    page.await_text(".readout", "thread")
    [asked] = page.run("return performance.getEntriesByType('resource').map(each => each.name.slice(origin.length))"
                       ".filter(name => name.includes('from='))")
    whole = detailed.get(asked.split("&from=")[0] + "&bars=10000")
    assert 0 < len(detailed.get(asked)["operations"]) < len(whole["operations"])
