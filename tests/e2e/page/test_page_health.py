"""Whether the page can be believed, and what it does with a bad link."""

from selenium.webdriver import Keys

from support.live import processes
from support.recordings import KILLED
from support.waiting import wait_for


def test_an_answer_that_stalls_halfway_is_no_answer_and_polling_goes_on(page, proxy, detailed):
    between = proxy(detailed)
    page.open(between.url)
    page.await_text("#feed", "Recording")
    between.stalled = "processes"
    assert "abort" not in page.await_text("#problems", "does not answer", "within 10 seconds", "What you see is from")
    assert page.texts("#feed") == ["No answer"] and page.texts("main.stale")
    between.stalled = None
    page.go("/?sort=pid")
    page.await_text("main.live td", "Workload")


def test_blindness_and_a_daemon_that_goes_and_comes_back_with_a_token(page, serve, sandbox, relay_ports):
    daemon = serve("--attach", relay_ports.url)
    page.open(daemon.url)
    page.await_text("#problems", "clrwatch is blind", "connection to the relay")
    wait_for(lambda: page.texts("main.blind") and "blind" in page.driver.title)
    daemon.stop()
    assert "fetch" not in page.await_text("#problems", "does not answer", "The connection failed")

    (sandbox.folder / "token").write_text("open-sesame")
    serve("--replay", KILLED.folder, "--token-file", sandbox.folder / "token", port=daemon.port).ready()
    page.await_text("#feed", "Locked")
    page.find("#token").send_keys("open", Keys.ENTER)
    page.await_text("#sign-in", "That token is wrong")
    page.find("#token").send_keys("-sesame", Keys.ENTER)
    page.click("main.live td a", "Workload")
    wait_for(lambda: page.texts(".banner") == [])
    page.click("a", "history.json")  # a plain link could not carry the token
    wait_for(lambda: (page.downloads / "history.json").exists() and "bucket_seconds" in
             (page.downloads / "history.json").read_text())


def test_figures_lose_their_colour_while_blind(page, proxy, detailed):
    between = proxy(detailed)
    between.edits["status"] = lambda status: status.update(mode="live", ready=False, problem="run `clrwatch doctor`")
    page.open(between.url)
    assert "`" not in page.await_text("#problems", "blind", "Run clrwatch doctor.")
    wait_for(lambda: "grayscale" in page.run("return getComputedStyle(arguments[0]).filter", page.find(".sparkline")))


def test_the_bad_parts_of_a_link_are_ignored_with_a_note(page, storms):
    page.open(f"{storms.url}/#/?sort=nonsense&state=asleep&serch=x&offset=-1&alerts.sort=%3F")
    page.await_text("#notes", "ignored", "sort=nonsense", "state=asleep", "serch=x", "offset=-1", "alerts.sort=?")
    assert len(page.texts(".sparkline")) == 5 and page.texts("#problems .banner") == []
    page.await_text("section", "recent alerts", "JitStorm")

    process = f"/process/{processes(storms)[0]['id']}"
    for address, note in (f"{process}?zoom=9_1&span=week", "zoom=9_1 span=week"), ("/incidnts", "/incidnts"), \
            (f"{process}/timeline?phase=x&hide=y", "phase=x hide=y"):
        page.go(address)
        page.await_text("#notes", note)
        page.find("main.live section")
    page.go("/process/0123")
    page.await_text("main", "This process is gone")
    page.go("/incident/0123")
    page.await_text("main", "No such incident")


def test_a_hidden_tab_does_not_poll(page, detailed):
    page.open(detailed.url)
    page.await_text("td", "Workload")
    page.run("window.polls = []; const ask = fetch;"
             "window.fetch = (...words) => (words[0].endsWith('status') && polls.push(document.hidden), ask(...words))")
    first = page.driver.current_window_handle
    page.driver.switch_to.new_window("tab")
    page.driver.get(detailed.url)  # three polls of this tab are time enough for one of the other
    wait_for(lambda: page.run("return performance.getEntriesByName(origin + '/api/v1/status').length") >= 3)
    page.driver.close()
    page.driver.switch_to.window(first)
    assert set(wait_for(lambda: page.run("return polls"))) == {False}
