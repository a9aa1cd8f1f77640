import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_QUIET)
        try:
            yield browser
        finally:
            browser.close()


def signed_in(browser, world, *options, **context):
    page = browser.new_context(**context).new_page()
    page.goto(world.json("ui", "--no-open", *options)["url"])
    page.wait_for_selector("#bubble h1")
    return page
