import shutil

import pytest


@pytest.fixture(scope="package")
def browser_and_site(tmp_path_factory):
    from tests.web.chromium.visiting import PATIENCE, expect, sync_api
    from tests.web.site import running

    off_the_network = [
        "--disable-quic",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]
    expect.set_options(timeout=PATIENCE)
    with running(tmp_path_factory.mktemp("records")) as client, sync_api.sync_playwright() as playwright:
        chromium = shutil.which("chromium")
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", *off_the_network]), client


@pytest.fixture
def visitor(browser_and_site):
    from tests.web.chromium.visiting import Visitor

    visitor = Visitor(*browser_and_site)
    yield visitor
    visitor.context.close()
    assert not visitor.faults
