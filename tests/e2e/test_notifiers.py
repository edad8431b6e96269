"""How alerts leave the daemon. FeedDown is the alert that is quickest to raise."""

import pytest

from support.live import FAST, QUICK_STORM, alerts, configured, frozen, has_thrown, pids_of, process_of
from support.ports import free_port
from support.prometheus import Alertmanager, metric
from support.receiver import Receiver
from support.recordings import run_clrwatch
from support.waiting import wait_for

AT_ONCE = "[rule FeedDown]\nfor = 0\nresolve_after = 0\n"
SECRET = "s3cr3t-t0ken"


@pytest.fixture
def receiver():
    with Receiver() as listening:
        yield listening


@pytest.fixture
def blind(serve, sandbox, relay_ports):
    """Starts a daemon whose relay does not run."""
    return lambda text: serve("--attach", relay_ports.url, *configured(sandbox, AT_ONCE + text))


def counted(daemon, what, **labels):
    return sum(metric(daemon, f"clrwatch_notifications_{what}_total", **labels))


@pytest.mark.sanitize
def test_a_live_storm_reaches_every_notifier_and_resolves(serve, sandbox, relay_ports, any_workload, receiver):
    members = [Alertmanager(sandbox).start(), Alertmanager(sandbox)]
    daemon = serve(*relay_ports.flags, *FAST, *configured(sandbox, f"""{QUICK_STORM}
        [alerts]
        labels = team=shop
        [alertmanager]
        url = {members[0].url}
        url = {members[1].url}/
        [webhook]
        url = {receiver.url}""")).ready()
    program = any_workload("lambda:200/s:600")

    [alert] = wait_for(lambda: members[0].alerts("JitStorm"))
    assert {"app": "Workload", "pid": str(program.pid), "severity": "page", "team": "shop"}.items() <= \
        alert["labels"].items()
    assert alert["annotations"]["cause"] == "expression" and "lambda_method#" in alert["annotations"]["summary"]
    assert alert["generatorURL"] == f"{daemon.url}/#/incident/{alert['annotations']['incident_id']}"
    assert receiver.alert("JitStorm", "firing")["causes"][0]["family"] == "lambda_method#"
    assert wait_for(lambda: metric(daemon, "clrwatch_alert", rule="JitStorm", state="firing", cause="expression"))

    # This member was down when the alert fired.
    assert counted(daemon, "failed", kind="alertmanager") > 0
    [late] = wait_for(members[1].start().alerts)
    assert (late["labels"], late["startsAt"]) == (alert["labels"], alert["startsAt"])

    program.kill()
    wait_for(lambda: not members[0].alerts() and not members[1].alerts())
    assert receiver.alert("JitStorm", "resolved")["resolution"] == "process_exited"
    assert [message["text"].split()[0] for message in receiver.messages()] == ["[FIRING]", "[RESOLVED]"]
    assert daemon.log.count("[FIRING] JitStorm") == daemon.log.count("[RESOLVED] JitStorm") == 1


def test_alertmanager_hears_again_of_what_is_firing_and_then_of_its_end(blind, sandbox, lttng, relay_ports):
    member = Alertmanager(sandbox).start()
    blind(f"[alertmanager]\nurl = {member.url}\nresend = 1s")
    [first] = wait_for(member.alerts)
    [again] = wait_for(member.alerts, until=lambda found: found[0]["endsAt"] > first["endsAt"])
    assert (again["fingerprint"], again["startsAt"]) == (first["fingerprint"], first["startsAt"])
    assert first["labels"]["alertname"] == "FeedDown"

    lttng.start_relayd(relay_ports)
    lttng.start_sessiond()
    lttng.live_session(relay_ports)
    wait_for(lambda: not member.alerts())


@pytest.mark.sanitize
def test_a_webhook_is_tried_again_with_its_headers_and_secrets_stay_out_of_sight(blind, sandbox, receiver):
    receiver.statuses = [503, 429]
    for name, content in {"url": f"{receiver.url}/{SECRET}", "token": SECRET, "header": f"X-Key: {SECRET}"}.items():
        (sandbox.folder / name).write_text(f"\ufeff{content}\r\n")
    daemon = blind("[webhook chat]\nurl_file = url\ntoken_file = token\nheader_file = header\nheader = X-Team: shop")
    receiver.alert("FeedDown", "firing")

    assert [post.status for post in receiver.posts] == [503, 429, 200]
    post = receiver.posts[-1]
    assert (post.path, post.headers["Authorization"], post.headers["X-Key"], post.headers["X-Team"]) == \
        (f"/hook/{SECRET}", f"Bearer {SECRET}", SECRET, "shop")
    wait_for(lambda: (counted(daemon, "failed", receiver="chat"), counted(daemon, "sent", receiver="chat")) == (2, 1))
    assert "cannot notify webhook chat" in daemon.log
    for path in "/metrics", "/api/v1/status", "/api/v1/alerts", "/api/v1/rules":
        assert SECRET not in daemon.request(path).text + daemon.log


def test_a_refusal_is_not_tried_again(blind, receiver):
    receiver.status = 400
    daemon = blind(f"[webhook]\nurl = {receiver.url}")
    wait_for(lambda: counted(daemon, "dropped") == 1)
    assert len(receiver.posts) == 1


def test_a_receiver_that_hangs_holds_up_nothing(blind, receiver):
    receiver.may_answer.clear()
    with Receiver() as other, Receiver() as choosy:
        daemon = blind(f"""
            [webhook slow]
            url = {receiver.url}
            timeout = 200 ms
            [webhook other]
            url = {other.url}
            [webhook choosy]
            url = {choosy.url}
            severities = ticket""")
        other.alert("FeedDown", "firing")
        wait_for(lambda: counted(daemon, "failed", receiver="slow") >= 2)
        assert choosy.posts == []
    receiver.may_answer.set()
    wait_for(lambda: counted(daemon, "sent", receiver="slow") == 1)


def test_discarded_events_raise_events_lost(serve, sandbox, relay_ports, any_workload, receiver):
    daemon = serve(*relay_ports.flags, *FAST, "--buffer-size", "32K",
                   *configured(sandbox, f"[webhook]\nurl = {receiver.url}")).ready()
    program = any_workload("throw:1", "wait", "throw:5000", "ready", "wait", "throw:1000/s:600")
    process_of(daemon, program, has_thrown(1))
    with frozen(*pids_of(sandbox, "lttng-consumerd")):
        program.release()
        program.ready()
    program.release()
    assert receiver.alert("EventsLost", "firing")["value"] > 0
    assert alerts(daemon, "?rule=EventsLost")[0]["process_id"] is None


def test_test_alert_tries_each_notifier_and_names_the_one_that_fails(sandbox, receiver):
    member = Alertmanager(sandbox).start()
    working = f"[alertmanager]\nurl = {member.url}\n[webhook]\nurl = {receiver.url}\nseverities = page\n"
    result = run_clrwatch("test-alert", *configured(sandbox, working))
    assert result.returncode == 0 and result.stdout.count("delivered") == 2 and "[FIRING] TestAlert" in result.stderr
    assert member.alerts("TestAlert") and receiver.messages("TestAlert")

    broken = f"{working}[webhook gone]\nurl = http://127.0.0.1:{free_port()}/{SECRET}"
    result = run_clrwatch("test-alert", *configured(sandbox, broken))
    assert result.returncode == 1 and "webhook gone: failed" in result.stdout
    assert SECRET not in result.stdout + result.stderr
