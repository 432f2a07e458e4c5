"""Real headless Chromium for tests.

with browser.chromium() as chromium, browser.visit(chromium, path.as_uri()) as tab:
    tab.page.click("button")
    assert tab.requests == [path.as_uri()]
"""

import base64
import io
import os
import shutil
from contextlib import closing, contextmanager
from dataclasses import dataclass, field

import numpy as np
import pytest
from PIL import Image

NAMES = ("chromium", "chromium-browser", "google-chrome")
# Playwright already turns off updates, sync and the other background requests.
FLAGS = ("--disable-gpu", "--disable-quic")
TIMEOUT_MILLISECONDS = 60_000


@dataclass
class Tab:
    """A Playwright page, with every address that it asked for and every error that it reported."""

    page: object
    requests: list = field(default_factory=list)
    errors: list = field(default_factory=list)

    def pixels(self, selector):
        """What a canvas, image or video holds at its own size, as an RGB array."""
        address = self.page.locator(selector).evaluate(
            """(source) => {
                const copy = document.createElement("canvas");
                copy.width = source.videoWidth ?? source.naturalWidth ?? source.width;
                copy.height = source.videoHeight ?? source.naturalHeight ?? source.height;
                copy.getContext("2d").drawImage(source, 0, 0);
                return copy.toDataURL();
            }"""
        )
        return decode_png(address)


def decode_png(data_address):
    with Image.open(io.BytesIO(base64.b64decode(data_address.partition(",")[2]))) as image:
        return np.asarray(image.convert("RGB"))


def executable():
    """The browser that ISOLOSS_CHROMIUM names, or else one on PATH. Skips the test if there is none."""
    if setting := os.environ.get("ISOLOSS_CHROMIUM"):
        return shutil.which(setting) or pytest.fail(f"ISOLOSS_CHROMIUM is {setting!r}, which is no program")
    found = next(filter(None, map(shutil.which, NAMES)), None)
    return found or pytest.skip("needs Chromium: put `chromium` on PATH, or its path in ISOLOSS_CHROMIUM")


@contextmanager
def chromium():
    """Start the browser. Playwright runs an event loop meanwhile, so hold it for one module at most."""
    path = executable()
    playwright = pytest.importorskip("playwright.sync_api", reason="needs Playwright to drive Chromium")
    with (
        playwright.sync_playwright() as driver,
        closing(driver.chromium.launch(executable_path=path, args=FLAGS)) as browser,
    ):
        yield browser


@contextmanager
def visit(browser, address, **options):
    """Open `address` in a fresh tab. `options` are Playwright's, such as `viewport`."""
    with closing(browser.new_context(**options)) as context:
        context.set_default_timeout(TIMEOUT_MILLISECONDS)
        tab = Tab(context.new_page())
        tab.page.on("request", lambda request: tab.requests.append(request.url))
        tab.page.on("pageerror", lambda error: tab.errors.append(str(error)))
        tab.page.on("console", lambda message: message.type == "error" and tab.errors.append(message.text))
        tab.page.goto(address)
        yield tab
