"""The page's tables: their order, filters and pages, and what Back brings back."""

from selenium.webdriver import Keys

from support.live import alerts, processes
from support.waiting import wait_for

PROCESSES = "[data-key=Processes]"


def column(page, card, number):
    return page.texts(f"{card} tbody td:nth-child({number})")


def test_the_focus_follows_its_row_when_the_order_changes(page, storms):
    pids = sorted(str(process["pid"]) for process in processes(storms))
    page.open(storms.url)
    page.find("th a", "Pid").send_keys(Keys.ENTER)
    wait_for(lambda: page.texts("th[aria-sort=ascending]") and column(page, PROCESSES, 2) == pids)

    link = page.find(f"{PROCESSES} td a")
    target = link.get_attribute("href")
    page.run("arguments[0].focus()", link)
    page.go("/?sort=pid&order=desc")
    wait_for(lambda: column(page, PROCESSES, 2) == pids[::-1])
    page.driver.switch_to.active_element.send_keys(Keys.ENTER)
    page.await_text("main", f"pid {pids[0]}", "Charts")
    assert page.address() == target


def test_a_filter_ignores_stray_spaces_and_follows_back(page, storms):
    pid = str(processes(storms)[1]["pid"])
    page.open(storms.url)
    page.click("th a", "Heap")
    page.await_text("th[aria-sort=descending]", "Heap")
    page.type("input[name=search]", f" {pid} ")
    wait_for(lambda: column(page, PROCESSES, 2) == [pid])
    page.type("input[name=search]", "x")
    page.await_text(PROCESSES, "None of the 5 fits the filter")
    page.driver.back()
    wait_for(lambda: len(column(page, PROCESSES, 2)) == 5)
    assert page.find("input[name=search]").get_attribute("value") == ""


def test_every_row_can_be_reached_and_back_finds_the_place_again(page, storms):
    path = f"processes/{processes(storms)[0]['id']}"
    card, name = "[data-key=Compilations]", "Workload.Program.Main"
    total = storms.get(f"/api/v1/{path}/jit")["pages"]["recent"]["total"]
    page.open(f"{storms.url}/#/{path.replace('processes', 'process')}/jit")
    assert name not in page.await_text(card, f"1 to 15 of {total:,}")
    page.click(f"{card} a", "Last")
    page.await_text(card, f"to {total:,} of {total:,}")
    page.type(f"{card} input", "program.main")
    wait_for(lambda: [text.split("(")[0] for text in column(page, card, 1)] == [name])

    place = page.run("scrollTo(0, 333); return scrollY")
    page.go("/incidents")
    page.await_text("h2", "Incidents")
    page.driver.back()
    wait_for(lambda: page.texts(card) and page.run("return scrollY") == place == 333)


def test_leaks_failures_the_longest_pause_and_what_keeps_memory_alive(page, replayed):
    daemon, ids = replayed("standard", {
        "leak": ("Crowds", "leak", 520), "heap": ("Workload", "badil:3", "retain:10", "collect:20", "ready", "wait")})
    page.open(f"{daemon.url}/#/process/{ids['leak']}/loader?state=loaded")
    page.type("input[name='assemblies.search']", "acme, inc")
    page.await_text("[data-key=Assemblies]", "1 to 25 of 40")
    assert set(column(page, "[data-key=Assemblies]", 1)) == {"Acme, Inc. Rules"}

    page.go(f"/process/{ids['heap']}/jit")
    page.await_text("section", "Failed compilations", "Invalid_1", "Invalid_3")
    assert "CPU time" not in page.await_text("section", "In all")

    longest = daemon.get(f"/api/v1/processes/{ids['heap']}/gc?sort=pause_seconds")["collections"][0]
    full = daemon.get(f"/api/v1/processes/{ids['heap']}/roots")["full_collection"]
    page.go(f"/process/{ids['heap']}/memory")
    page.click("a", "at most")
    page.await_text("th[aria-sort=descending]", "Pause")
    assert column(page, "[data-key=Collections]", 1)[0] == str(longest["number"])

    card = "[data-key='What keeps memory alive']"
    page.await_text(card, "at the full collection", "static fields")
    sizes = {"B": 1, "kB": 1e3, "MB": 1e6}
    shown = sum(float(number) * sizes[unit] for number, unit in map(str.split, column(page, card, 2)))
    assert 10e6 < shown <= 1.05 * full["heap_bytes"]


def test_a_list_says_why_it_may_lack_rows(page, proxy, detailed):
    def after_a_restart(jit):
        jit.update(families=[], missing=["restart"])
        jit["failed"].update(count=0, recent=[])
        jit["pages"]["families"].update(total=0, unfiltered=0, missing=["restart"])

    between = proxy(detailed)
    between.edits["jit"] = after_a_restart
    page.open(f"{between.url}/#/process/{processes(detailed)[0]['id']}/jit")
    assert "None." not in page.await_text("section", "by cause", "before clrwatch's restart is lost")
    page.await_text("dd[data-key=Failed]", "None that clrwatch knows of")


def test_an_alert_without_callers_leads_to_the_capture_that_explains_it(page, proxy, storms):
    between = proxy(storms)
    between.edits["alerts"] = lambda answer: answer["alerts"][0].update(
        state="firing", rule="LockContention", causes=[])
    page.open(between.url)
    page.click(".alert a", "Capture stacks")
    page.await_text("section", "Lock waits", "No capture of this kind")
    page.click("nav a", "Charts")
    page.click("summary", "could not be made")
    page.await_text("details", "It needs")


def test_the_worst_storm_comes_first_and_a_resolved_one_keeps_its_caller(page, proxy, storms):
    def with_callers(answer):
        for number, alert in enumerate(answer["alerts"]):
            method = "[unknown]" if number == 4 else f"Shop.Cart{number}"
            alert.update(state="firing" if number else "resolved", current_value=30 * number, callers=[
                {"method": method, "module": None, "file": "/src/Cart.cs", "line": 7, "share": 1, "stack": [method],
                 "uncertain": number == 4, "remedy": "rundown"}])

    between = proxy(storms)
    between.edits["alerts"] = with_callers
    page.open(between.url)
    first = page.await_text(".alert", "JitStorm")
    assert f"pid {alerts(storms)[4]['pid']}" in first and "Capture with all names" in first
    page.await_text("section", "Also firing", "Shop.Cart1", "Shop.Cart2")
    page.await_text("tr", "resolved", "Shop.Cart0", "Cart.cs:7")
