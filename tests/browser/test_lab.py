"""A chapter's notebook, handed to an empty JupyterLab as the Binder button does it."""

import os
import secrets
import socket
import subprocess
import sys
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import parse_qs, urlsplit

import pytest

from book.extension.links import binder_script

pytestmark = pytest.mark.browser


class Pages(SimpleHTTPRequestHandler):
    def end_headers(self):
        self.send_header("Access-Control-Allow-Origin", "*")
        super().end_headers()


@pytest.fixture
def site():
    handler = partial(Pages, directory=Path(__file__).parents[2] / "_build/html")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def lab(tmp_path):
    (tmp_path / "work").mkdir()
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port, token = probe.getsockname()[1], secrets.token_hex()
    command = [sys.executable, "-m", "jupyterlab", "--no-browser"]
    command += ["--ip=127.0.0.1", f"--port={port}"]
    command += ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    command += ["--allow-root"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    environment = os.environ | {
        "JUPYTER_TOKEN": token,
        "JUPYTER_CONFIG_DIR": str(tmp_path / "config"),
    }
    with subprocess.Popen(command, cwd=tmp_path / "work", env=environment) as server:
        try:
            for _ in range(240):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.5)
            yield lambda path: f"http://127.0.0.1:{port}/{path}&token={token}"
        finally:
            server.terminate()


def test_a_chapter_runs_and_a_live_slider_moves_its_figure(browser, site, lab):
    from playwright.sync_api import expect

    page = browser.new_page(viewport={"width": 1300, "height": 2000})
    page.set_default_timeout(240_000)
    page.goto(f"{site}/book/telescoping.html")
    script = binder_script("owner/book", "main", "../notebooks/telescoping.ipynb")
    binder = urlsplit(page.evaluate(f"() => {{ window.open = url => url; return {script}; }}"))
    assert binder.path == "/v2/gh/owner/book/main"
    page.goto(lab(parse_qs(binder.query)["urlpath"][0]))
    page.get_by_text("| Idle").wait_for()
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator('.lm-Menu-item[data-command="runmenu:run-all"]').click()
    page.get_by_text("cut  0.0").wait_for(state="attached")  # the last cell's output
    assert page.locator('[data-mime-type="application/vnd.jupyter.stderr"]').count() == 0

    page.locator(".jp-WindowedPanel-outer").evaluate("panel => panel.scrollTo(0, 0)")
    picture = page.locator(".widget-html-content img").first
    before = picture.get_attribute("src")
    page.locator(".noUi-handle").first.press("ArrowRight")
    expect(picture).not_to_have_attribute("src", before, timeout=60_000)
    if shot := os.environ.get("LAB_SCREENSHOT"):
        page.screenshot(path=shot)
