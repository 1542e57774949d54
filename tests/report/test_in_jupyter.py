"""The notebook view, in a real JupyterLab with a real kernel."""

import json
import os
import secrets
import subprocess
import sys
import time

import nbformat
import pytest
from playwright.sync_api import expect

THREAD = {
    "question": "Why does my <b>head</b> hurt?",
    "answers": ["Drink water, it helped me."],
    "spans": [{"answer": 0, "start": 0, "end": 11, "label": "SUGGESTION"}],
    "mentions": [{"answer": 0, "start": 6, "end": 11, "stances": ["advised"]}],
    "summaries": {"SUGGESTION": "Drink."},
}
CELL = f"""
from IPython.display import HTML
from spacy_peranssumm.report import thread_html
from spacy_peranssumm import Thread

HTML(thread_html(Thread.from_record({THREAD})))
"""
# By default JupyterLab asks other hosts for news, updates and extensions.
SETTINGS = {
    "ServerApp": {
        "ip": "127.0.0.1",
        "port": 0,
        "allow_root": True,
        "terminals_enabled": False,
        "jpserver_extensions": {"jupyter_lsp": False},
    },
    "LabApp": {
        "open_browser": False,
        "news_url": None,
        "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
        "extension_manager": "readonly",
        "expose_app_in_browser": True,
    },
}


@pytest.fixture
def notebook_url(tmp_path):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(CELL)])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python"}
    nbformat.write(notebook, tmp_path / "thread.ipynb")
    (tmp_path / "settings.json").write_text(json.dumps(SETTINGS))
    theme = tmp_path / "lab/user-settings/@jupyterlab/apputils-extension/themes.jupyterlab-settings"
    theme.parent.mkdir(parents=True)
    theme.write_text('{"theme": "JupyterLab Dark"}')
    folders = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    token = secrets.token_hex()
    environment = os.environ | dict.fromkeys(folders, str(tmp_path)) | {"JUPYTER_TOKEN": token}
    command = [sys.executable, "-m", "jupyterlab", "--config", "settings.json"]
    with subprocess.Popen(command, cwd=tmp_path, env=environment) as server:
        try:
            yield f"{address_of(server, tmp_path)}lab/tree/thread.ipynb?token={token}"
        finally:
            server.terminate()


def address_of(server, folder):
    deadline = time.monotonic() + 120
    while not list(folder.glob("jpserver-*-open.html")):
        assert server.poll() is None, "JupyterLab stopped"
        assert time.monotonic() < deadline, "JupyterLab did not start"
        time.sleep(0.2)
    return json.loads(next(folder.glob("jpserver-*.json")).read_text())["url"]


def test_a_cell_shows_a_working_thread_that_fits_its_frame(browser, notebook_url):
    with browser.new_context(viewport={"width": 1300, "height": 800}) as context:
        context.set_default_timeout(120_000)
        page, requests = context.new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(notebook_url)
        page.get_by_text("| Idle").wait_for()
        page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
        frame = page.locator(".jp-OutputArea iframe")
        view = frame.content_frame
        view.get_by_role("button", name="Drink.").click()
        expect(view.locator("mark.cited")).to_have_text(["Drink ", "water"])
        expect(view.locator("h2")).to_have_text(THREAD["question"])
        height = view.locator("html").evaluate("root => root.offsetHeight + 1")
        expect(frame).to_have_css("height", f"{height}px")
        expect(page.locator(".jp-OutputArea-output")).to_have_count(1)
        expect(view.locator("html")).to_have_css("color-scheme", "dark")
        page.keyboard.press("Escape")
        expect(view.locator(".evidence")).to_have_count(0)
    assert {url.split("/")[2] for url in requests if url.startswith("http")} == {
        notebook_url.split("/")[2]
    }
