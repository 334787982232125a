import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from tests.sepose.motion.report.recordings import DESKTOP, NAME, PHONE, record, walker


@pytest.fixture(scope="package")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium on PATH")
    with sync_playwright() as playwright:
        quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture(params=[DESKTOP, PHONE], ids=["desktop", "phone"])
def screen(request):
    return request.param


@pytest.fixture
def visit(browser):
    """Opens a file or an address. No page may fail, raise a dialog or reach anywhere else."""
    pages, faults = [], []

    def visit(place, **settings):
        address = place if isinstance(place, str) else place.as_uri()
        own = (address, "data:", "file:")
        pages.append(page := browser.new_page(**settings))
        page.set_default_timeout(120_000)
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.goto(address)
        return page

    yield visit
    for page in pages:
        page.close()
    assert faults == []


@pytest.fixture(scope="package")
def pair(tmp_path_factory):
    """Five seconds of a walker, whose left foot strikes on each second, and a smaller one."""
    times = np.arange(150) / 30
    people = walker(times, offset=-50), walker(times, 1.25) * 0.8 + [130, 40]
    return record(tmp_path_factory.mktemp("pair") / "mes données #1" / NAME, times, *people)


@pytest.fixture
def own_pair(pair, tmp_path):
    return shutil.copytree(pair, tmp_path / "walk")
