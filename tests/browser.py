"""Headless Chromium, for tests of the pages."""

import os
import shutil
from contextlib import contextmanager

import pytest
from selenium import webdriver

_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1200,1000"
)


@contextmanager
def chromium():
    """A Selenium driver. The test is skipped unless Chromium and ChromeDriver are on PATH."""
    binary = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    driver = shutil.which("chromedriver")
    if not (binary and driver):
        pytest.skip("needs Chromium and ChromeDriver: apt-get install chromium chromium-driver")
    options = webdriver.ChromeOptions()
    options.binary_location = binary
    for flag in _FLAGS.split():
        options.add_argument(flag)
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium won't start as root otherwise
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


def open_page(browser, path):
    """Load a file, and check that it needs no other file, that its images show and that nothing failed."""
    browser.get(path.resolve().as_uri())
    linked = "return [...document.querySelectorAll('[src], link[href]')].map(e => e.src || e.href)"
    assert [url for url in browser.execute_script(linked) if not url.startswith("data:")] == []
    assert browser.execute_script("return [...document.images].every(image => image.naturalWidth > 0)")
    assert errors(browser) == []


def errors(browser):
    """Script errors and failed requests since the last call."""
    return [entry["message"] for entry in browser.get_log("browser") if entry["level"] == "SEVERE"]


def texts(browser, selector):
    """The text of each matching element, shown or not."""
    return browser.execute_script(
        "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent.trim())", selector
    )
