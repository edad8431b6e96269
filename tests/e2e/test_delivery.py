"""What lies between the daemon and a receiver: proxies, redirects, refusals, exits and crashes."""

import base64
import email.utils
import os
import signal
import ssl
import subprocess
import time

import pytest

from support.live import alerts, configured, status
from support.paths import CLRWATCH
from support.prometheus import Alertmanager, metric
from support.receiver import Answer, Receiver
from support.waiting import DEADLINE, wait_for

SECRET = "s3cr3t-t0ken"
SECRET_HEADERS = f"header = Authorization: Bearer {SECRET}\nheader = X-Key: {SECRET}"


@pytest.fixture
def receiver():
    with Receiver() as listening:
        yield listening


@pytest.fixture
def other():
    with Receiver() as listening:
        yield listening


@pytest.fixture
def trial(sandbox):
    """Runs test-alert with that configuration."""
    return lambda text, **env: sandbox.run(CLRWATCH, "test-alert", *configured(sandbox, text), env=env, check=False)


@pytest.fixture
def blind(serve, sandbox, relay_ports):
    """Starts a daemon whose relay does not run, so that FeedDown fires at once."""
    return lambda text, *flags: serve("--attach", relay_ports.url, *flags,
                                      *configured(sandbox, f"[rule FeedDown]\nfor = 0\n{text}"))


@pytest.fixture
def keeping_state(sandbox):
    (sandbox.home() / "state").mkdir()
    return "--state-folder", sandbox.home() / "state", "--checkpoint-interval", "1h"


def counted(daemon, what):
    return sum(metric(daemon, f"clrwatch_notifications_{what}_total"))


def as_proxy(receiver):
    return {"http_proxy": f"http://127.0.0.1:{receiver.port}", "no_proxy": "", "NO_PROXY": ""}


def moved(location, code=308):
    return Answer(code, {"Location": location})


def test_only_posts_for_other_hosts_go_through_the_proxy(trial, sandbox, receiver, other):
    member = Alertmanager(sandbox).start()
    result = trial(f"""
        [alertmanager]
        url = {member.url}
        {SECRET_HEADERS}
        [webhook near]
        url = http://localhost:{receiver.port}/
        [webhook far]
        url = http://hooks.invalid/far""", **as_proxy(other))
    assert result.returncode == 0 and member.alerts("TestAlert") and receiver.messages()
    assert [post.path for post in other.posts] == ["http://hooks.invalid/far"]


def test_a_command_asks_a_loopback_daemon_without_the_proxy(blind, sandbox, other):
    url = f"http://[::ffff:127.0.0.1]:{blind('').port}"
    assert sandbox.run(CLRWATCH, "top", "--url", url, env=as_proxy(other), check=False).returncode == 0


def test_alertmanager_is_found_under_a_prefix_and_with_a_query(trial, sandbox):
    member = Alertmanager(sandbox, "/shop").start()
    assert trial(f"[alertmanager]\nurl = {member.url}/?tenant=a,b#/alerts").returncode == 0
    assert member.alerts("TestAlert")


def test_two_prefixes_on_one_host_are_two_members(trial, receiver):
    result = trial(f"[alertmanager]\nurl = {receiver.url}/a%2Fb?x=1,2&y=%20/, {receiver.url}/{SECRET}")
    assert result.stdout.count("delivered") == 2 and f":{receiver.port}#2" in result.stdout
    assert SECRET not in result.stdout
    assert sorted(post.path for post in receiver.posts) == \
        ["/hook/a%2Fb/api/v2/alerts?x=1,2&y=%20/", f"/hook/{SECRET}/api/v2/alerts"]


def test_the_reason_for_a_refusal_is_told(trial, sandbox):
    member = Alertmanager(sandbox).start()
    result = trial(f"[webhook]\nurl = {member.url}/api/v2/alerts")  # which takes only an array
    assert result.returncode == 1
    assert all("HTTP 400" in text and "cannot unmarshal object" in text for text in (result.stdout, result.stderr))


@pytest.mark.sanitize
def test_a_reason_that_quotes_the_request_shows_no_secret(trial, receiver):
    login = base64.b64encode(b"me:p@ssword1").decode()
    echo = f"No channel\r\n\x1b[2J /hook/inPath?key=inQuery {SECRET} p@ssword1 {login} {'x' * 100_000}"
    receiver.status = Answer(404, body=echo.encode())
    result = trial(f"[webhook]\nurl = http://me:p%40ssword1@127.0.0.1:{receiver.port}/hook/inPath?key=inQuery\n"
                   f"header = X-Key: {SECRET}")
    shown = result.stdout + result.stderr
    assert "HTTP 404: No channel \\u001b[2J" in result.stdout and len(result.stdout) < 400
    assert not [word for word in ("inPath", "inQuery", "s3cr3t", "t0ken", "ssword1", login[:8]) if word in shown]


@pytest.mark.parametrize("code", [301, 307, 308])
def test_a_redirect_within_the_origin_keeps_the_post_whole(trial, receiver, code):
    receiver.statuses = [moved("/next", code), moved(f"{receiver.url}/last", code)]
    assert trial(f"[webhook]\nurl = {receiver.url.replace('//', '//me:pw@')}\nheader = X-Key: {SECRET}").returncode == 0
    first, _, last = receiver.posts
    assert (last.path, last.body, last.headers.items()) == ("/hook/last", first.body, first.headers.items())
    assert last.headers["X-Key"] == SECRET and last.headers["Authorization"].startswith("Basic ")


@pytest.mark.sanitize
def test_another_origin_gets_the_alert_and_no_secret(trial, sandbox, receiver, other):
    member = Alertmanager(sandbox).start()
    receiver.statuses = [moved(other.url)]
    other.statuses = [moved("/again"), moved(f"{member.url}/api/v2/alerts")]
    result = trial(f"[alertmanager]\nurl = {receiver.url.replace('//', '//me:pw@')}\n{SECRET_HEADERS}")
    assert result.returncode == 0 and member.alerts("TestAlert")
    assert [(post.headers["Authorization"], post.headers["X-Key"]) for post in other.posts] == [(None, None)] * 2


def test_a_redirect_that_is_not_safe_is_not_followed(trial, sandbox, receiver, other):
    receiver.status = moved(other.url)
    assert "from another host" in trial("[webhook]\nurl = http://hooks.invalid/", **as_proxy(receiver)).stdout
    receiver.status = moved("/hook")
    assert "more than 5 redirects" in trial(f"[webhook]\nurl = {receiver.url}").stdout

    chain, key = sandbox.folder / "chain.pem", sandbox.folder / "key.pem"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                    "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", chain],
                   check=True, capture_output=True, timeout=DEADLINE)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(chain, key)
    with Receiver(status=moved(other.url), tls=tls) as secure:
        assert "to plain HTTP" in trial(f"[webhook]\nurl = {secure.url}\nca_file = {chain}").stdout
    assert not other.posts


def test_a_post_is_kept_while_the_new_origin_lacks_its_token(blind, sandbox, receiver, other):
    receiver.status, other.status = moved(other.url), 401
    daemon = blind(f"[webhook]\nurl = {receiver.url}\n{SECRET_HEADERS}")
    wait_for(lambda: f"HTTP 401 (after a redirect to 127.0.0.1:{other.port}, which as another origin" in daemon.log)
    receiver.status = 503
    wait_for(lambda: "HTTP 503" in daemon.log)
    other.status = 200
    configured(sandbox, f"[webhook]\nurl = {other.url}/mended\n{SECRET_HEADERS}")
    assert daemon.reload()
    other.alert("FeedDown", "firing")
    assert other.posts[-1].headers["X-Key"] == SECRET


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_obeyed_even_across_a_reload(blind, receiver, as_date):
    start = time.monotonic()
    receiver.statuses = [Answer(429, {"Retry-After": email.utils.formatdate(time.time() + 4, usegmt=True)
                                      if as_date else "2"})]
    daemon = blind(f"[webhook]\nurl = {receiver.url}")
    wait_for(lambda: "HTTP 429" in daemon.log)
    assert daemon.reload()
    receiver.alert("FeedDown", "firing")
    first, second = receiver.posts
    assert second.arrived >= (start + 2.9 if as_date else first.arrived + 2)


def test_a_text_only_body_has_no_other_field(trial, receiver):
    assert trial(f"[webhook]\nurl = {receiver.url}\ntext_only = yes").returncode == 0
    [post] = receiver.posts
    assert list(post.body) == ["text"] and post.body["text"].startswith("[FIRING] TestAlert")


def test_a_reload_does_not_repeat_the_post_that_is_on_its_way(blind, receiver):
    receiver.may_answer.clear()
    daemon = blind(f"[webhook]\nurl = {receiver.url}\ntimeout = 5m")
    wait_for(lambda: receiver.posts)
    assert daemon.reload()
    receiver.may_answer.set()
    wait_for(lambda: counted(daemon, "sent") == 1)
    assert len(receiver.posts) == 1


def test_an_exit_sends_what_is_queued_and_says_what_is_lost(blind, receiver, other):
    receiver.status = other.status = 503
    daemon = blind(f"[webhook back]\nurl = {receiver.url}\n[webhook away]\nurl = {other.url}")
    wait_for(lambda: len(receiver.posts) >= 4)  # the pause is now 2 s
    receiver.status = 200
    daemon.stop()
    assert len(receiver.messages("FeedDown", "firing")) == 1
    assert "webhook away has not taken: 1; they are lost" in daemon.log and "webhook back has not" not in daemon.log


@pytest.mark.sanitize
@pytest.mark.parametrize("how", ["stop", "kill"])
def test_the_next_run_sends_what_was_not_taken_and_nothing_else(blind, keeping_state, receiver, other, how):
    text = f"[webhook away]\nurl = {receiver.url}\n[webhook there]\nurl = {other.url}"
    receiver.status = 503
    first = blind(text, *keeping_state)
    wait_for(lambda: receiver.posts and counted(first, "sent") == 1)
    getattr(first, how)()

    receiver.status = 200
    second = blind(text, *keeping_state)
    receiver.alert("FeedDown", "firing")
    second.stop()
    assert receiver.messages() == other.messages() and len(other.posts) == 1
    assert (first.log + second.log).count("[FIRING]") == 1


def test_a_post_whose_answer_a_crash_cut_off_comes_again_with_the_same_key(blind, keeping_state, receiver):
    receiver.may_answer.clear()
    daemon = blind(f"[webhook]\nurl = {receiver.url}\ntimeout = 5m", *keeping_state)
    wait_for(lambda: receiver.posts)
    daemon.kill()
    receiver.may_answer.set()
    blind(f"[webhook]\nurl = {receiver.url}", *keeping_state).stop()
    first, second = receiver.posts
    assert first.body == second.body
    assert first.headers["Idempotency-Key"] == second.headers["Idempotency-Key"] == \
        f'"{first.body["alert"]["id"]}-firing"'


@pytest.fixture
def stuck_disk(keeping_state):
    """Opening a pipe that nobody reads blocks the checkpoint's writer."""
    draft = keeping_state[1] / "checkpoint.jsonl.gz.new"
    os.mkfifo(draft)
    return draft


def test_a_crash_before_the_checkpoint_announces_the_alert_once(blind, keeping_state, stuck_disk, receiver):
    text = f"[webhook]\nurl = {receiver.url}"
    first = blind(text, *keeping_state)
    wait_for(lambda: [alert for alert in alerts(first) if alert["notified"]])
    first.kill()
    stuck_disk.unlink()

    second = blind(text, *keeping_state)
    wait_for(lambda: counted(second, "sent") == 1)
    assert len(receiver.posts) == (first.log + second.log).count("[FIRING]") == 1


def test_a_stuck_disk_does_not_silence_an_alert(blind, keeping_state, stuck_disk, receiver):
    daemon = blind(f"[webhook]\nurl = {receiver.url}", *keeping_state)
    receiver.alert("FeedDown", "firing")
    assert status(daemon)["checkpoint"]["written"] is None
    daemon.kill()


def test_alertmanager_hears_of_an_end_that_it_missed_before_a_restart(blind, keeping_state, sandbox, receiver):
    member = Alertmanager(sandbox).start()
    text = f"[alertmanager]\nurl = {receiver.url}\nresend = 1h\n"
    receiver.status = moved(f"{member.url}/api/v2/alerts", 307)
    daemon = blind(text, *keeping_state)
    wait_for(member.alerts)

    receiver.status = 503
    text = f"enabled = no\n{text}"
    configured(sandbox, f"[rule FeedDown]\n{text}")
    daemon.process.send_signal(signal.SIGHUP)
    wait_for(lambda: "[RESOLVED]" in daemon.log)
    daemon.kill()
    assert member.alerts()

    receiver.status = moved(f"{member.url}/api/v2/alerts", 307)
    blind(text, *keeping_state)
    wait_for(lambda: not member.alerts())
