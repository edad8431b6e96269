"""What an engineer on call does with the page, against real processes."""

import re

from support.firefox import Firefox
from support.live import FAST, QUICK_STORM, alerts, configured, has_exited, process_of, processes
from support.waiting import wait_for

MARKUP = "<img src=x onerror=document.title='owned'>"
CAPTURING = ("--stacks-on-alert", "--stacks-duration=2s", "--stacks-min-interval=0")
# A busy machine can starve the program for a while, which must not end its alert.
LASTING_STORM = QUICK_STORM.replace("resolve_after = 0", "resolve_after = 10m")


def follow_the_storm(browser, program, alert):
    """From the first screen to the flame graph, and on to the runbook."""
    browser.await_text(".alert", "JitStorm", f"Workload (pid {program.pid})", "since", "lambda_method#",
                       "Workload.DynamicCode.CompileExpression")
    browser.await_text("tr.firing", "Workload", "JitStorm")
    browser.click(f".alert[data-key='{alert['id']}'] a", "Incident")
    browser.await_text("h1", "JitStorm")
    assert browser.address() == alert["url"]
    browser.click("a", "Live view")
    browser.await_text("nav.tabs", "Charts")
    browser.await_text("section", "Generated code, by cause", "lambda_method#")
    browser.await_text(".legend", "generated: dynamic")
    browser.type(".surface", "+")
    browser.await_address("zoom=")

    browser.click("nav a", "Stacks")
    browser.await_text("section:not(.alert)", "Compilations, captured at", "Workload.DynamicCode.CompileExpression")
    browser.type("input[name=search]", "CompileExpression")
    browser.await_text(".summary", "% found")
    wait_for(lambda: browser.click("button", "Next match") or "CompileExpression" in browser.texts(".readout")[0])
    assert browser.run("return performance.getEntriesByType('resource').every(each => each.name.startsWith(origin))")

    browser.follow(f".alert[data-key='{alert['id']}'] a", "Runbook")
    browser.await_text("h2:target", "JitStorm")


def test_from_an_empty_daemon_to_the_line_of_code_in_both_browsers(page, serve, sandbox, relay_ports, any_workload):
    daemon = serve(*relay_ports.flags, *FAST, *CAPTURING, *configured(sandbox, LASTING_STORM)).ready()
    page.open(daemon.url)
    page.await_text("main", "No .NET process yet", "clrwatch run")
    page.await_text("#feed", "Live")

    program = any_workload("lambda:100/s:900")
    firefox = Firefox(sandbox)
    [alert] = wait_for(lambda: [alert for alert in alerts(daemon) if "callers" in alert])
    follow_the_storm(page, program, alert)
    firefox.open(daemon.url)
    follow_the_storm(firefox, program, alert)
    firefox.quit()

    # A capture belongs to its kind, and outlasts a reload.
    page.open(f"{daemon.url}/#/process/{alert['process_id']}/stacks?kind=allocations")
    page.await_text("section", "Allocations", "No capture of this kind")
    assert page.texts("canvas") == []
    page.click("button", "Capture")
    shown = page.await_text("h2", "Allocations, captured at")
    page.open(page.address())
    page.await_text("h2", shown)

    # This daemon has no token, so it would refuse what can freeze a process. The page says so beforehand.
    for tab, label in ("stacks?names=all", "Capture"), ("heap", "Take it"):
        page.go(f"/process/{alert['process_id']}/{tab}")
        page.find("button:disabled", label)
        page.await_text("[role=status]", "only if it has a token")

    page.go(f"/process/{alert['process_id']}/stacks")
    page.await_text("h2", "Compilations, captured at")
    page.click("a", "stacks.folded")
    folded = daemon.request(f"/api/v1/processes/{alert['process_id']}/stacks/latest?format=folded").text
    saved = page.downloads / "stacks.folded"
    wait_for(lambda: saved.exists() and saved.read_text() == folded)


def test_the_link_of_a_forgotten_process_leads_to_its_incident(page, serve, sandbox, relay_ports, any_workload):
    daemon = serve(*relay_ports.flags, *FAST, *CAPTURING, "--keep-exited=1s", "--state-folder",
                   sandbox.folder / "state", *configured(sandbox, QUICK_STORM)).ready()
    program = any_workload(program="lines/release/Lines", env={"CLRWATCH_SERVICE": MARKUP, "CLRWATCH_VERSION": "1.2.3"})
    [alert] = wait_for(lambda: [alert for alert in alerts(daemon) if "callers" in alert])
    program.kill()
    wait_for(lambda: not processes(daemon), what="the process to be forgotten")

    page.open(f"{daemon.url}/#/process/{alert['process_id']}/jit")
    page.await_text(".alert", MARKUP, "1.2.3", "Exit", "Called from", "/src/Lines/")
    assert page.address() == alert["url"] and "Live view" not in page.texts("a")
    page.await_text("section", "Generated code, by cause", "lambda_method#")
    page.await_text("section", "Compilations a second")

    page.click("header a", "Incidents")
    page.await_text("tbody tr", "JitStorm", MARKUP, "1.2.3", "resolved")


def test_from_a_service_to_the_comparison_of_its_versions(page, serve, relay_ports, any_workload):
    daemon = serve(*relay_ports.flags, *FAST).ready()
    for version, steps in ("1", ["throw"]), ("2", ["throw:500"]), ("3", ["exit:3"]):
        program = any_workload(*steps, env={"CLRWATCH_SERVICE": "Shop[eu]", "CLRWATCH_VERSION": version})
        process = process_of(daemon, program, has_exited)

    page.open(f"{daemon.url}/#/services")
    page.await_text("tr", "Shop[eu]", "3 · 2 · 1", "exited with code 3")
    page.click("td a", "Shop[eu]")
    page.await_text("[data-key=Replicas]", "exited with code 0", "exited with code 3")
    page.click("a", "Compare with 1")
    page.await_text(".verdict", "B is worse than A")
    page.await_text("tr", "Exceptions", "500", "worse")
    page.click("button", "Swap")
    page.await_text("tr", "Exceptions", "500", "better")

    page.go(f"/process/{process['id']}/loader")
    page.await_text("h1 + .badge", "exited with code 3")
    assert " 0 " not in page.await_text(".bar", "Assemblies", "were loaded when it ended").replace("\n", " ")


def test_from_a_watch_to_the_line_that_starves_the_pool_and_a_refused_capture(page, serve, relay_ports, any_workload):
    daemon = serve(*relay_ports.flags, *FAST, "--stacks-duration=1s", "--stacks-min-interval=1h").ready()
    program = any_workload("starve", program="waits/Waits").ready()
    page.open(f"{daemon.url}/#/process/{process_of(daemon, program)['id']}/resources")
    page.await_text("dd[data-key=Workers]", "Not measured")
    page.click("button", "Watch")
    wait_for(lambda: re.search(r"[1-9]\d* for blocking on tasks", "".join(page.texts("dd"))))
    page.await_text("section", "Workers of the thread pool")
    page.click("button", "Stop watching")
    page.await_text("dd[data-key=Workers]", "Not measured")

    page.click("a", "Where do threads wait?")
    page.click("button", "Capture")
    page.await_text("section", "Wall time, captured at", "Waits.Orders.Load", "/src/Waits/Program.cs:")
    page.go(page.address().split("#")[1].replace("wall", "cpu"))
    page.await_text("section", "CPU", "No capture of this kind")
    page.click("button", "Capture")
    page.find(".bad[role=status]")
    assert page.texts("canvas") == []


def test_from_an_unwatched_process_to_what_holds_its_heap(page, serve, sandbox, relay_ports, any_workload):
    (sandbox.folder / "token").write_text("open-sesame")
    daemon = serve(*relay_ports.flags, *FAST, "--stacks-min-interval=0",
                   "--token-file", sandbox.folder / "token").ready()
    service = f"Legacy{daemon.port}"  # other tests' processes are listed too
    program = any_workload("retain:5", "ready", "wait", "retain:8", "ready", "wait", launcher=None,
                           env={"CLRWATCH_SERVICE": service}).ready()
    page.open(f"{daemon.url}/#/?unwatched.search={service}")
    page.type("#token", "open-sesame\n")
    row = f"[data-key='Not watched'] tr[data-key='{program.pid}']"
    page.await_text(row, service, "without the tracing variables")
    page.click(f"{row} button", "Watch")
    page.click("[data-key=Processes] a", service)
    page.await_text(".about", "counted since")
    assert "first_seen" not in page.await_text(".caveat", "Its start was not recorded")
    page.click("nav a", "CPU and threads")
    page.await_text("section", "Resources", "Resident", "MB")

    page.click("nav a", "Heap holders")
    page.await_text("section", "stops the process for about")
    assert page.texts("table") == []
    page.click("button", "Take it")
    page.await_text("[data-key=Holders] tr:first-child", "static field", "5.")
    program.release()
    program.ready()
    page.click("button", "Take it")
    page.await_text("[data-key='What grew, by holder'] tr:first-child", "static field", "+8.")
