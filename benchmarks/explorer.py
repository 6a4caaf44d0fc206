"""How soon the explorer's page answers, in real Chromium: python benchmarks/explorer.py

Each time runs from the input event to the frame that shows the new figures. Kernels are compiled beforehand.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import numpy as np
import psutil
from playwright.sync_api import Page, sync_playwright
from sklearn.datasets import make_blobs

TIMED = """async ([control, value, figures]) => {
  const input = document.querySelector(control), began = performance.now();
  await new Promise((shown) => {
    new MutationObserver(shown).observe(document.querySelector(figures), { childList: true });
    input.value = value;
    for (const type of ["input", "change"]) input.dispatchEvent(new Event(type, { bubbles: true }));
  });
  await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
  return (performance.now() - began) / 1000;
}"""
KS = (2, 3, 4, 6, 7, 8, 9, 10)


class Bench:
    def __init__(self, page: Page, server: psutil.Process) -> None:
        self.page, self.server = page, server

    def cpu(self) -> float:
        return sum(self.server.cpu_times()[:2])

    def rest(self) -> None:
        """Until the page has stopped fetching frames in advance."""
        before = -1.0
        while (now := self.cpu()) - before > 0.02:
            before = now
            self.page.wait_for_timeout(400)

    def time(self, control: str, value: int, figures: str) -> tuple[float, float]:
        before = self.cpu()
        return self.page.evaluate(TIMED, [control, value, figures]), self.cpu() - before

    def slider(self, table: Path) -> None:
        at_once = []
        for k in KS:
            self.page.reload()
            self.page.wait_for_selector("#examples button")
            self.page.set_input_files("#file", table)
            self.page.wait_for_function("() => !document.querySelector('#result').hidden")
            at_once.append(self.time("#k", k, "#k-figures"))
        report("Slider, 10,000 rows, the moment that the verdict appears", at_once)
        self.rest()
        report("Slider, 10,000 rows, a few seconds later", [self.time("#k", k, "#k-figures") for k in KS])

    def demo(self, name: str, rows: int | None) -> None:
        self.page.evaluate("(name) => (location.hash = `#/demos/${name}`)", name)
        self.page.wait_for_selector(f"#{name} img")
        if rows:
            self.time(f"#{name} [name=rows]", rows, f"#{name} .figures")
        times = []
        for seed in np.random.default_rng(list(name.encode())).integers(10**5, size=5).tolist():
            self.rest()
            times.append(self.time(f"#{name} [name=seed]", seed, f"#{name} .figures"))
        report(f"Demo {name}, new data, {f'{rows:,} rows' if rows else 'as it opens'}", times)


def report(what: str, times: list[tuple[float, float]]) -> None:
    wall, cpu = zip(*times, strict=True)
    print(f"| {what} | {median(wall):.2f} | {max(wall):.2f} | {median(cpu):.2f} |", flush=True)


def main() -> None:
    command = [sys.executable, "-m", "whichk", "explore", "--no-browser"]
    with (
        psutil.Popen(command, stdout=subprocess.PIPE, text=True) as server,
        tempfile.TemporaryDirectory() as folder,
        sync_playwright() as driver,
    ):
        try:
            table = Path(folder) / "blobs.csv"
            points = make_blobs(10_000, 6, centers=5, random_state=0)[0]
            np.savetxt(table, points, "%.4f", ",", header="a,b,c,d,e,f", comments="")
            browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
            bench = Bench(browser.new_page(viewport={"width": 1280, "height": 900}), server)
            bench.page.set_default_timeout(120_000)
            bench.page.goto(re.search(r"http://\S+", server.stdout.readline())[0])
            bench.rest()
            print("| Seconds | Median | Worst | Server CPU, median |\n| --- | --- | --- | --- |")
            bench.slider(table)
            for rows in (None, 10_000):
                for name in ("elbow", "silhouette", "k-means", "all-methods"):
                    bench.demo(name, rows)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
