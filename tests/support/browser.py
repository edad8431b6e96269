"""Headless Chromium, driven through Selenium."""

import contextlib
import os
import shutil

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from .ports import free_port
from .waiting import wait_for

FLAGS = ("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--no-proxy-server", "--disable-dev-shm-usage",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")


class Browser:
    def __init__(self, folder):
        """Its profile and its downloads go into `folder`."""
        self.downloads = folder / "downloads"
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in (*FLAGS, f"--user-data-dir={folder / 'profile'}", *["--no-sandbox"] * (os.geteuid() == 0)):
            options.add_argument(flag)
        options.add_experimental_option("prefs", {"download.default_directory": str(self.downloads)})
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        self.driver = webdriver.Chrome(service=Service(shutil.which("chromedriver"), port=free_port()), options=options)

    def open(self, url):
        self.driver.get("about:blank")
        self.driver.get(url)

    def resize(self, width, height):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                    {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def texts(self, selector):
        """Of the visible elements that match now."""
        return self.run("return [...document.querySelectorAll(arguments[0])]"
                        ".filter(each => each.checkVisibility()).map(each => each.innerText)", selector)

    def await_text(self, selector, *parts):
        """Waits until one element holds all the parts, and returns its text."""
        return wait_for(lambda: [text for text in self.texts(selector) if all(part in text for part in parts)],
                        what=f"{parts} in {selector}")[0]

    def find(self, selector, text=""):
        def visible():
            with contextlib.suppress(StaleElementReferenceException):
                return [element for element in self.driver.find_elements(By.CSS_SELECTOR, selector)
                        if element.is_displayed() and text in element.text]

        return wait_for(visible, what=f"{selector} {text}")[0]

    def errors(self):
        """What the console has got since the last call."""
        return [entry for entry in self.driver.get_log("browser") if entry["level"] in ("SEVERE", "WARNING")]
