"""What one person waits for: the next task, the server's start, and the install."""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

from benchmarks.speed import studies
from tests.support.installation import ROOT

# From the press to the frame after the next task is on the page.
TIMED = """() => new Promise((resolve) => {
  const fields = document.querySelector('[data-part="fields"]'), start = performance.now();
  const done = () => resolve(performance.now() - start);
  const painted = () => requestAnimationFrame(() => setTimeout(done));
  new MutationObserver((_, watcher) => (watcher.disconnect(), painted()))
    .observe(fields, { childList: true, subtree: true });
  document.querySelector('[data-part="submit"]').click();
})"""


def next_task() -> str:
    from playwright.sync_api import sync_playwright

    with studies.installation(studies.Setup()) as site, sync_playwright() as playwright:
        path, waits = studies.open_study(site, 1000, 3), []
        studies.serve(site)
        chromium = shutil.which("chromium-headless-shell") or shutil.which("chromium")
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.goto(site.url + path)
        for _ in range(100):
            page.get_by_role("radio").nth(1).check()
            page.get_by_role("textbox").first.fill(str(studies.ANSWER["why"]))
            waits.append(page.evaluate(TIMED))
    return f"median {median(waits):.0f} ms, 95% under {quantiles(waits, n=20)[18]:.0f} ms"


def warm_start() -> str:
    with studies.installation(studies.Setup()) as site:
        studies.open_study(site, 1000, 3)
        times = []
        for _ in range(6):
            start, server = time.monotonic(), site.serve()
            times.append(time.monotonic() - start)
            site.kill(server)
    return f"median {median(times[1:]):.2f} s, at worst {max(times[1:]):.2f} s"


def install_size() -> str:
    """Of the whole environment on disk, pip included."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "clone", "--quiet", ROOT, folder], check=True)
        subprocess.run(["make", "--silent", "-C", folder, "install"], check=True)
        made = _megabytes(venv := Path(folder, ".venv"))
        subprocess.run([sys.executable, "-m", "compileall", "-qq", venv], check=False)
        return f"{made} MB by make, {_megabytes(venv)} MB with all modules compiled, as by pip"


def _megabytes(folder: Path) -> int:
    return sum(x.lstat().st_blocks for x in folder.rglob("*")) * 512 // 2**20
