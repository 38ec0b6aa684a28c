"""A real headless Chromium. Importing this skips the test module where that is missing."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
if CHROMIUM is None:
    pytest.skip("install chromium to test the owner's page", allow_module_level=True)

from support.waiting import PATIENCE  # noqa: E402

expect = playwright.expect
expect.set_options(timeout=1000 * PATIENCE)
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
DESK = {"viewport": {"width": 1280, "height": 800}}
_OFFLINE = "background-networking", "component-update", "sync", "quic", "gpu"


@contextmanager
def chromium():
    with playwright.sync_playwright() as driver:
        flags = [f"--disable-{each}" for each in _OFFLINE]
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=flags)
        yield browser
        browser.close()


@contextmanager
def page_at(browser, link, device):
    """It fails if a script throws, or if anything is loaded from elsewhere."""
    page, faults = browser.new_context(**device).new_page(), []
    origin = "/".join(link.split("/")[:3]) + "/"
    page.set_default_timeout(1000 * PATIENCE)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda r: r.url.startswith((origin, "data:")) or faults.append(r.url))
    try:
        page.goto(link)
        yield page
        assert faults == []
    finally:
        page.context.close()


def look_at(page, name):
    """Nothing sticks out sideways. With LVQ_SCREENSHOTS, a picture goes into that folder."""
    if folder := os.environ.get("LVQ_SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"{name}.png")
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
