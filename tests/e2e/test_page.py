"""The built-in page, in real Chromium against the real daemon."""

import pytest
from selenium.webdriver import ActionChains, Keys

from support.browser import Browser
from support.live import FAST, QUICK_STORM, alerts, configured, process_of, processes
from support.lttng import CHANNEL
from support.recordings import HEALTHY, KILLED
from support.waiting import wait_for

MARKUP = "<img src=x onerror=document.title='owned'>"
TABS = {"jit": "By module", "memory": "Latest collections", "loader": "Assemblies", "timeline": "Slowest",
        "stacks": "Capture", "": "Findings"}
# From a copy, since Chromium warns in the console when one canvas is read twice.
LOWEST_BLUE_PIXELS = """
    const plot = arguments[0].querySelector("canvas"), feet = {};
    if (!plot) return [];
    const copy = new OffscreenCanvas(plot.width, plot.height).getContext("2d");
    copy.drawImage(plot, 0, 0);
    const { data, width } = copy.getImageData(0, 0, plot.width, plot.height);
    for (let at = 0; at < data.length / 4; at++)
        if (data[4 * at + 3] > 128 && data[4 * at + 2] > data[4 * at] + 80)
            feet[at % width] = Math.floor(at / width);
    return Object.values(feet);"""


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("chromium"))
    yield browser
    browser.driver.quit()


@pytest.fixture
def page(chromium, serve):
    """It is closed before the daemon is, and must have left nothing in the console."""
    chromium.resize(1280, 900)
    yield chromium
    errors = chromium.errors()
    chromium.driver.get("about:blank")
    chromium.errors()
    assert errors == []


def forgive_refusals(page):
    """The browser itself logs each request that fails."""
    assert {error["source"] for error in page.errors()} <= {"network"}


def first_column(page, number=1):
    return page.texts(f"tbody td:nth-child({number})")


def test_from_an_empty_daemon_to_the_line_of_code(page, serve, sandbox, relay_ports, any_workload):
    daemon = serve(*relay_ports.flags, *FAST, "--stacks-on-alert", "--stacks-duration=500ms", "--stacks-min-interval=0",
                   *configured(sandbox, QUICK_STORM)).ready()
    page.open(daemon.url)
    page.await_text("main", "No .NET process yet", "clrwatch run")
    page.await_text("#feed", "Live")

    program = any_workload("lambda:200/s:600")
    page.await_text(".alert", "JitStorm", f"Workload (pid {program.pid})", "since", "lambda_method#",
                    "Workload.DynamicCode.CompileExpression")
    assert page.driver.title == "(1) clrwatch" and "JitStorm" in page.await_text("tr.firing", "Workload")

    page.find(".alert a", "Incident").click()
    assert page.driver.current_url == alerts(daemon)[0]["url"]
    page.await_text("h1", "JitStorm")
    page.find("a", "Live view").click()
    page.find("nav a", "Charts")
    page.await_text("section", "Generated code, by cause", "lambda_method#")
    page.await_text(".legend", "dynamic")
    assert len(page.texts(".chart")) == 7 and page.texts(".alert")

    page.find("nav a", "Stacks").click()
    page.find("button", "Capture").click()
    page.await_text("section:not(.alert)", "Called from", "Workload.DynamicCode.CompileExpression")
    assert page.find("canvas").size["height"] > 5 * 18
    assert page.run("return performance.getEntriesByType('resource').every(each => each.name.startsWith(origin))")

    page.find("a", "Runbook").click()
    page.await_text("h2:target", "JitStorm")


def test_the_table_sorts_and_filters_by_keyboard_and_keeps_that_in_the_address(page, serve):
    daemon = serve("--replay", HEALTHY.folder).ready()
    pids = sorted(map(str, HEALTHY.truth["pids"].values()))
    page.open(daemon.url)
    page.find("th a", "Pid").send_keys(Keys.ENTER)
    wait_for(lambda: page.texts("th[aria-sort=ascending]") and first_column(page, 2) == pids)
    page.driver.switch_to.active_element.send_keys(Keys.ENTER)  # the focus has outlasted the update
    wait_for(lambda: first_column(page, 2) == pids[::-1])

    page.find("input[type=search]").send_keys("web")
    wait_for(lambda: len(first_column(page)) == 2)
    page.open(page.driver.current_url)
    wait_for(lambda: first_column(page, 2) == [pid for pid in pids[::-1] if pid != str(HEALTHY.truth["pids"]["burst"])])
    assert page.find("input[type=search]").get_attribute("value") == "web"


def test_the_timeline_filters_zooms_and_downloads(page, serve):
    daemon = serve("--replay", KILLED.folder).ready()
    page.open(f"{daemon.url}/#/process/{processes(daemon)[0]['id']}/timeline")
    everything = page.await_text(".bar", "operations in")
    for kind in "type", "r2r_found", "r2r_not_found", "bind", "assembly":
        page.find(f"input[name={kind}]").click()
    compiled = KILLED.truth["processes"][0]["self_reported"]["jit_count"]
    assert page.await_text(".bar", f"{compiled} operations in") != everything

    page.find("input[name=nested]").click()
    wait_for(lambda: set(first_column(page, 4)) == {"–"})
    page.open(page.driver.current_url)
    page.await_text(".bar", f"{compiled} operations in")
    assert not page.find("input[name=nested]").is_selected()

    page.find("canvas").send_keys("++")
    assert page.find("canvas").get_attribute("data-zoom") == "4.00"
    page.find("button", "Show all").click()
    canvas = page.find("canvas")
    ActionChains(page.driver).drag_and_drop_by_offset(canvas, canvas.size["width"] // 10, 0).perform()
    assert float(canvas.get_attribute("data-zoom")) == pytest.approx(10, rel=0.05)
    page.find("a", "timeline.csv").click()
    wait_for((page.downloads / "timeline.csv").exists)
    wait_for(lambda: len((page.downloads / "timeline.csv").read_text().splitlines()) == compiled + 1)


def test_every_view_fits_a_narrow_window_in_the_dark(page, serve):
    daemon = serve("--replay", KILLED.folder).ready()
    page.resize(390, 800)
    page.open(daemon.url)
    light = page.run("return getComputedStyle(document.body).backgroundColor")
    page.find("#theme").click()
    assert page.run("return getComputedStyle(document.body).backgroundColor") != light
    views = {f"process/{processes(daemon)[0]['id']}/{tab}": words for tab, words in TABS.items()}
    for path, words in {**views, "": "Workload"}.items():
        page.driver.get(f"{daemon.url}/#/{path}")
        page.await_text("main", words)
        assert page.run("return document.documentElement.scrollWidth") <= 390, path


def test_a_series_that_is_not_recorded_leaves_the_others_standing_on_the_axis(page, serve, lttng, relay_ports,
                                                                              any_workload):
    lttng.start_sessiond()
    lttng.start_relayd(relay_ports)
    session = lttng.live_session(relay_ports, profile=None)
    lttng.run("enable-event", "--userspace", f"--session={session.name}", f"--channel={CHANNEL}",
              "DotNETRuntime:AssemblyLoad_V1")
    daemon = serve("--attach", relay_ports.url).ready()
    process = process_of(daemon, any_workload("wait"), lambda found: found["totals"]["loader"]["assemblies_loaded"])
    assert process["totals"]["loader"]["assemblies_unloaded"] is None

    page.open(f"{daemon.url}/#/process/{process['id']}")
    feet = wait_for(lambda: page.run(LOWEST_BLUE_PIXELS, page.find("section", "Assemblies a second")))
    assert max(feet) - min(feet) <= 1


def test_markup_in_a_name_stays_text(page, serve, relay_ports, any_workload):
    daemon = serve(*relay_ports.flags, *FAST).ready()
    process = process_of(daemon, any_workload(f"named:{MARKUP}", "wait"),
                         lambda found: found["totals"]["jit"]["unbounded_methods"])
    for tab in "", "jit":
        page.open(f"{daemon.url}/#/process/{process['id']}/{tab}")
        page.await_text("td", MARKUP)
        assert page.run("return document.images.length") == 0 and page.driver.title == "clrwatch"


def test_blindness_and_a_daemon_that_goes_and_comes_back(page, serve, relay_ports):
    daemon = serve("--attach", relay_ports.url)
    page.open(daemon.url)
    page.await_text("#problems", "clrwatch is blind", "no connection to the relay")
    daemon.stop()
    page.await_text("#problems", "does not answer", "What you see is from")
    assert page.texts("main.stale")

    serve("--replay", KILLED.folder, port=daemon.port)
    page.await_text("main:not(.stale) td", "Workload")
    wait_for(lambda: page.texts("#problems .banner") == [])
    page.driver.get(f"{daemon.url}/#/process/0123")
    page.await_text("main", "This process is gone")
    page.driver.get(f"{daemon.url}/#/?sort=nonsense")
    assert "does not answer" not in page.await_text("#problems", 'parameter "sort"')
    forgive_refusals(page)


def test_the_link_of_a_forgotten_process_leads_to_its_incident(page, serve, sandbox, relay_ports, any_workload):
    flags = (*relay_ports.flags, *FAST, "--stacks-on-alert", "--stacks-duration=500ms", "--keep-exited=1s",
             "--state-folder", sandbox.folder / "state", *configured(sandbox, QUICK_STORM))
    daemon = serve(*flags).ready()
    program = any_workload(program="lines/release/Lines", env={"CLRWATCH_SERVICE": MARKUP, "CLRWATCH_VERSION": "1.2.3"})
    [alert] = wait_for(lambda: [alert for alert in alerts(daemon) if "callers" in alert])
    program.kill()
    wait_for(lambda: not processes(daemon), what="the process to be forgotten")

    page.open(f"{daemon.url}/#/process/{alert['process_id']}/jit")
    page.await_text(".alert", MARKUP, "1.2.3", "unclean", "Called from", "/src/Lines/")
    assert page.driver.current_url == alert["url"] and "Live view" not in page.texts("a")
    page.await_text("section", "Generated code, by cause", "lambda_method#")
    page.await_text(".legend", "dynamic")
    assert len(page.texts(".chart")) == 7

    page.find("header a", "Incidents").click()
    page.await_text("tbody tr", "JitStorm", MARKUP, "1.2.3", "resolved")
    page.driver.get(f"{daemon.url}/#/incident/0123")
    page.await_text("main", "no incident has the id 0123")
    forgive_refusals(page)


def test_it_asks_for_the_token_and_uses_it_for_downloads(page, serve, sandbox):
    (sandbox.folder / "token").write_text("open-sesame")
    daemon = serve("--replay", KILLED.folder, "--token-file", sandbox.folder / "token").ready()
    page.open(daemon.url)
    page.find("#token").send_keys("open", Keys.ENTER)
    page.await_text("#sign-in", "That token is wrong")
    page.find("#token").send_keys("-sesame", Keys.ENTER)
    page.find("td a", "Workload").click()
    page.find("a", "history.json").click()
    wait_for(lambda: (page.downloads / "history.json").exists() and "bucket_seconds" in
             (page.downloads / "history.json").read_text())
    forgive_refusals(page)


def test_a_hidden_tab_does_not_poll(page, serve):
    daemon = serve("--replay", KILLED.folder).ready()
    page.open(daemon.url)
    page.await_text("td", "Workload")
    page.run("window.polls = []; const ask = fetch;"
             "window.fetch = (...words) => (words[0].endsWith('status') && polls.push(document.hidden), ask(...words))")
    first = page.driver.current_window_handle
    page.driver.switch_to.new_window("tab")
    page.driver.get(daemon.url)  # three polls of this tab are time enough for one of the other
    wait_for(lambda: page.run("return performance.getEntriesByName(origin + '/api/v1/status').length") >= 3)
    page.driver.close()
    page.driver.switch_to.window(first)
    assert set(wait_for(lambda: page.run("return polls"))) == {False}
