import os
import shutil
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data_dir():
    """The folder of real data that EPICLUST_DATA names."""
    folder = os.environ.get("EPICLUST_DATA")
    if not folder:
        pytest.skip("EPICLUST_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture
def browse():
    """Opens a file in headless Chromium. The test fails on any console error, dialog or network request.

    Requests that start with `mocked` are allowed, and are answered in the browser with a blank image.
    """
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on the PATH")
    from playwright.sync_api import sync_playwright

    troubles, allowed = [], ["file:", "data:"]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(offline=True)
        page.on("console", lambda message: message.type == "error" and troubles.append(message.text))
        page.on("pageerror", troubles.append)
        page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
        page.on(
            "request",
            lambda request: request.url.startswith(tuple(allowed)) or troubles.append(request.url),
        )

        def open_file(path, mocked=None):
            if mocked:
                allowed.append(mocked)
                blank = '<svg xmlns="http://www.w3.org/2000/svg"/>'
                page.route(f"{mocked}**", lambda route: route.fulfill(body=blank, content_type="image/svg+xml"))
            page.goto(path.as_uri())
            return page

        yield open_file
    assert not troubles
