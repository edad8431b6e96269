"""Figures and names as the page writes them, and its views at a phone's width."""

import pytest

from support.live import processes

MARKUP = "<img src=x onerror=document.title='owned'>"
TABS = {"jit": "By module", "memory": "Collections", "resources": "Thread pool", "loader": "Assemblies",
        "timeline": "Slowest", "stacks": "Capture", "": "Findings"}
FORMATTED = [
    ("bytes", [999999], "1 MB"), ("bytes", [0.5], "<1 B"), ("bytes", [999.7], "1 kB"), ("bytes", [-2500], "−2.5 kB"),
    ("seconds", [0.9999], "1 s"), ("seconds", [None], "–"), ("seconds", [119.9], "2 min"),
    ("amount", [1005299, "microseconds"], "1 s"), ("percent", [0.00001], "<0.01 %"),
    ("shortName", ["Contoso.Billing.Invoice.Total(class System.String)", 16], "Invoice.Total"),
    ("shortName", ["System.Collections.Generic.List`1[System.Int32]..ctor()", 13], "List`1..ctor"),
    ("shortName", ["Shop.Cart.Recalculate()", 6], "Recal…"),
]


def test_figures_and_labels(page, detailed):
    page.open(detailed.url)
    assert page.run("return import('./page/core/format.js').then(format =>"
                    "arguments[0].map(([name, values]) => format[name](...values)))",
                    FORMATTED) == [text for _, _, text in FORMATTED]


def test_a_name_stays_text_and_keeps_its_direction(page, proxy, detailed):
    between = proxy(detailed)
    between.edits["processes"] = lambda answer: answer["processes"][0].update(service=f"{MARKUP}\u202eevil")
    page.open(between.url)
    page.await_text("td", f"{MARKUP}‹U+202E›evil")
    assert page.run("return document.images.length") == 0 and "owned" not in page.driver.title


def test_a_summary_keeps_the_spelling_of_its_service(page, proxy, storms):
    between = proxy(storms)
    between.edits["alerts"] = lambda answer: answer["alerts"][0].update(
        state="firing", summary=f"checkout (pid 7) compiles {MARKUP} in List`1 and Set`1.")
    page.open(between.url)
    page.await_text(".alert", f"checkout (pid 7) compiles {MARKUP} in List`1 and Set`1.")


def test_on_a_phone_long_names_leave_the_figures_in_sight_and_replicas_differ(page, proxy, storms):
    def with_long_names(answer):
        for process in answer["processes"]:
            process["service"] = "Contoso.Billing.Invoicing.BackgroundWorker" * 3

    between = proxy(storms)
    between.edits["processes"] = with_long_names
    page.resize(390, 800)
    page.open(between.url)
    assert page.box(page.find("th", "Heap"))["right"] <= 390
    assert len(set(page.texts("[data-key=Processes] td:first-child"))) == 5


def test_every_view_fits_a_phone(page, detailed):
    identifier = processes(detailed)[0]["id"]
    page.resize(390, 800)
    page.open(detailed.url)
    views = {f"/process/{identifier}/{tab}": words for tab, words in TABS.items()}
    for path, words in {**views, "/services": "Replicas", "/service?name=Workload": "Versions", "/": "Processes",
                        f"/compare?a={identifier}&b={identifier}": "Figures", "/incidents": "Incidents"}.items():
        page.go(path)
        page.await_text("main.live", words)
        assert page.run("return document.documentElement.scrollWidth") <= 390, path
        assert page.texts(".banner") == [], path


@pytest.mark.parametrize("manual", ["runbook.md", "findings.md"])
def test_the_manual_follows_the_theme_and_leads_back(page, detailed, manual):
    def background():
        return page.run("return getComputedStyle(document.body).backgroundColor")

    page.open(detailed.url)
    light = background()
    page.click("#theme")
    dark = background()
    page.driver.get(f"{detailed.url}/docs/{manual}")
    assert background() == dark != light
    links = page.run("return [...document.links].filter(link => link.origin === origin).map(link => link.pathname)")
    assert {detailed.request(path).status for path in set(links)} == {200}
    page.follow("header a", "Processes")
    page.await_text("td", "Workload")
