"""Debian's Chromium, headless, which can reach nothing but 127.0.0.1."""

import contextlib
import shutil
from collections.abc import Iterator
from typing import Any

from selenium import webdriver

from support.polling import poll_until
from support.tools import require_debian_tools


class Browser:
    def __init__(self, driver: webdriver.Chrome) -> None:
        self.driver = driver

    def open(self, url: str, width: int = 1280, height: int = 900, scheme: str = "light") -> None:
        self.driver.get("about:blank")
        self.complaints()
        self.resize(width, height)
        feature = {"name": "prefers-color-scheme", "value": scheme}
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [feature]})
        self.driver.get(url)

    def resize(self, width: int, height: int = 900) -> None:
        screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)

    def run(self, script: str, *arguments: object) -> Any:
        return self.driver.execute_script(script, *arguments)

    def texts(self, selector: str) -> list[str]:
        """Of the elements that are shown."""
        return list(
            self.run(
                "return [...document.querySelectorAll(arguments[0])]"
                ".filter(node => node.checkVisibility()).map(node => node.innerText)",
                selector,
            )
        )

    def wait_for(self, selector: str, part: str) -> str:
        """The whole text of the first such element that shows `part`."""
        return poll_until(
            lambda: next((text for text in self.texts(selector) if part in text), None),
            f"{part!r} in {selector}",
        )

    def complaints(self) -> list[str]:
        """What the console has logged since the last call."""
        entries = self.driver.get_log("browser")  # type: ignore[no-untyped-call]
        return [entry["message"] for entry in entries]


@contextlib.contextmanager
def headless_browser() -> Iterator[Browser]:
    require_debian_tools("chromium", "chromedriver")
    # Given both paths, Selenium downloads nothing.
    chromium, driver_path = shutil.which("chromium"), shutil.which("chromedriver")
    assert chromium and driver_path, "install chromium and chromium-driver, as scripts/test does"
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
    for flag in (
        "--headless",
        "--no-sandbox",  # The tests may run as root.
        "--disable-dev-shm-usage",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver_path)) as driver:
        yield Browser(driver)
