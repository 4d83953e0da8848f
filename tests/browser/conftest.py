import os
import shutil
from functools import partial

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.needs import lacking

PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
# Generous, as it only ends a hang.
expect.set_options(timeout=60_000)


# Playwright runs an event loop, beside which Django's ORM refuses to work in other modules' tests.
@pytest.fixture(scope="module")
def browser():
    names = (os.environ.get("TEST_CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        lacking("This needs Chromium: apt-get install chromium, or name it in TEST_CHROMIUM.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def site(site):
    """One web process starts sooner, and is enough for a few browsers."""
    site.serve = partial(site.serve, "--processes", "1")
    return site


@pytest.fixture
def visit(browser):
    """Opens an address as a new person. A script error or a breach of the policy fails the test."""
    contexts, errors = [], []

    def visit(url, phone=False, **options):
        contexts.append(browser.new_context(**(PHONE if phone else {}), **options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda x: "Content Security Policy" in x.text and errors.append(x.text))
        page.goto(url)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert errors == []
