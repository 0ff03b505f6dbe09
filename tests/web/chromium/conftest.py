import shutil

import pytest

# Chromium heeds only one such list, so this repeats those of Playwright's that matter here.
FEATURES_OFF = [
    *["MediaRouter", "DialMediaRouteProvider", "OptimizationHints", "Translate", "HttpsUpgrades", "PaintHolding"],
    # Parts of the browser's own window, which would double the cost of each page.
    *["WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup", "InitialWebUI", "WebUIReloadButton"],
    *["PreloadTopChromeWebUI", "SpareRendererForSitePerProcess", "RenderDocument"],
]
OFF_THE_NETWORK = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="package")
def browser_and_site(tmp_path_factory):
    from tests.web.chromium.visiting import PATIENCE, expect, sync_api
    from tests.web.site import running

    expect.set_options(timeout=PATIENCE)
    flags = ["--disable-gpu", f"--disable-features={','.join(FEATURES_OFF)}", *OFF_THE_NETWORK]
    with running(tmp_path_factory.mktemp("records")) as client, sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags), client


@pytest.fixture
def visitor(browser_and_site):
    from tests.web.chromium.visiting import Visitor

    visitor = Visitor(*browser_and_site)
    yield visitor
    assert not visitor.close()
