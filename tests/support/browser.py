"""Headless Chromium, driven through Selenium."""

import os
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

from .ports import free_port
from .waiting import wait_for

FLAGS = ("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--no-proxy-server", "--disable-dev-shm-usage",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
FIND = """const found = [...document.querySelectorAll(arguments[0])]
    .find(each => each.checkVisibility() && (each.innerText || "").includes(arguments[1]));"""
# In one script, so that no poll can move or replace the element between the look and the click.
CLICK = FIND + """
    if (!found || found.disabled) return false;
    found.scrollIntoView({ block: "center" });
    const { x, y, width, height } = found.getClientRects()[0];
    if (!found.contains(document.elementFromPoint(x + width / 2, y + height / 2))) return false;
    found.focus();
    found.click();
    return true;"""


class Reader:
    """What a test asks of any browser. A subclass gives `open` and `run`."""

    def texts(self, selector):
        """Of the visible elements that match now."""
        return self.run("return [...document.querySelectorAll(arguments[0])]"
                        ".filter(each => each.checkVisibility()).map(each => each.innerText)", selector)

    def await_text(self, selector, *parts):
        """Waits until one element holds all the parts, and returns its text."""
        return wait_for(lambda: [text for text in self.texts(selector) if all(part in text for part in parts)],
                        what=f"{parts} in {selector}")[0]

    def find(self, selector, text=""):
        """Waits for a visible element that holds the text."""
        return wait_for(lambda: self.run(FIND + "return found", selector, text), what=f"{selector} {text}")

    def click(self, selector, text=""):
        """Waits until such an element is enabled and nothing covers it."""
        wait_for(lambda: self.run(CLICK, selector, text), what=f"a click on {selector} {text}")

    def follow(self, selector, text=""):
        """For a link to another document, which has to be loaded before the next script runs."""
        self.open(wait_for(lambda: self.run(FIND + "return found && found.href", selector, text), what=text))

    def address(self):
        return self.run("return location.href")

    def await_address(self, part):
        return wait_for(self.address, until=lambda address: part in address, what=part)


class Browser(Reader):
    def __init__(self, folder):
        """Its profile and its downloads go into `folder`."""
        self.downloads = folder / "downloads"
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in (*FLAGS, f"--user-data-dir={folder / 'profile'}", *["--no-sandbox"] * (os.geteuid() == 0)):
            options.add_argument(flag)
        options.add_experimental_option("prefs", {
            "download.default_directory": str(self.downloads),
            "profile.default_content_setting_values.automatic_downloads": 1})
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        self.driver = webdriver.Chrome(service=Service(shutil.which("chromedriver"), port=free_port()), options=options)

    def open(self, url):
        self.driver.get("about:blank")
        self.driver.get(url)

    def go(self, address):
        """Within the page, as a link does."""
        self.run("location.hash = arguments[0]", address)

    def resize(self, width, height):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                    {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def type(self, selector, keys):
        self.find(selector).send_keys(keys)

    def box(self, element):
        """Brings it into sight, and returns its place in the window."""
        return self.run("arguments[0].scrollIntoView({block: 'center'});"
                        "return arguments[0].getBoundingClientRect().toJSON()", element)

    def mouse(self, *path, press=False):
        """Moves along the points, with the button down if `press`."""
        def send(kind, point):
            self.driver.execute_cdp_cmd("Input.dispatchMouseEvent", {
                "type": kind, "x": point[0], "y": point[1], "button": "left" if press else "none", "clickCount": 1})

        for kind, point in [("mousePressed", path[0])] * press + [("mouseMoved", point) for point in path] + \
                [("mouseReleased", path[-1])] * press:
            send(kind, point)

    def touch(self, *path):
        """Puts a finger on the first point, and lifts it at the last."""
        self.run("oncontextmenu = () => false")  # on a busy machine a tap can last long enough to open it
        kinds = ["touchStart"] + ["touchMove"] * (len(path) - 1)
        for kind, points in [*zip(kinds, ([{"x": x, "y": y}] for x, y in path)), ("touchEnd", [])]:
            self.driver.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    def errors(self):
        """What the console has got since the last call."""
        return [entry for entry in self.driver.get_log("browser") if entry["level"] in ("SEVERE", "WARNING")]
