"""How the report's size and response times grow with the number of threads. Needs chromium."""

import argparse
import shutil
import tempfile
import time
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from spacy_peranssumm.formats.reading import load_threads
from spacy_peranssumm.report import write_report
from spacy_peranssumm.resources import STARTER_BANK

# Each runs in the page. Opening is timed from outside, and search includes its 120 ms typing pause.
ACTIONS = {
    "Search": """
        const box = document.querySelector("#search"), count = document.querySelector("#count");
        box.value = "doctor";
        box.dispatchEvent(new Event("input"));
        await new Promise(done => new MutationObserver(done).observe(count, {childList: true}));""",
    "Filter": """document.querySelector("#chart button").click();""",
    "Last thread": """
        const list = document.querySelector("#list");
        list.dispatchEvent(new KeyboardEvent("keydown", {key: "End"}));""",
}
TIMED = """async () => {
    const started = performance.now();
    %s
    await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
    return performance.now() - started;
}"""


def measure(page: Page, count: int, path: Path) -> list[str]:
    threads = islice(cycle(load_threads(STARTER_BANK)), count)
    started = time.perf_counter()
    write_report((replace(thread, id=index) for index, thread in enumerate(threads)), path)
    written = time.perf_counter()
    page.goto(path.as_uri())
    page.locator(".answer").first.wait_for()
    times = [1000 * (written - started), 1000 * (time.perf_counter() - written)]
    elements = page.locator("body *").count()
    times += [page.evaluate(TIMED % action) for action in ACTIONS.values()]
    size = path.stat().st_size / 1e6
    return [f"{count:,}", f"{size:.1f} MB", str(elements), *(f"{ms:,.0f} ms" for ms in times)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a smoke run on 100 threads")
    counts = [100] if parser.parse_args().quick else [1_000, 10_000, 50_000]
    header = ["Threads", "File", "Elements", "Write", "Open", *ACTIONS]
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu", "--disable-quic"]
        )
        page = browser.new_page(offline=True)
        rows = [measure(page, count, Path(folder, f"{count}.html")) for count in counts]
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    main()
