import re
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager

import numpy as np
import pytest

from whichk import datasets

httpx = pytest.importorskip("httpx")
pytest.importorskip("uvicorn")
PATIENCE = 60  # seconds; a first run compiles


class Server:
    """A real `whichk explore` process."""

    def __init__(self, process):
        self.process = process
        self.address = re.search(r"http://\S+", process.stdout.readline())[0]
        self.root, self.key = self.address.split("/#key=")
        self.port = int(self.root.rpartition(":")[2])

    def client(self, **headers):
        return httpx.Client(base_url=self.root, headers=headers, trust_env=False, timeout=PATIENCE)


class Tab:
    """Makes the requests that one browser tab would."""

    def __init__(self, client):
        self.client, self.path, self.turn, self.table = client, f"/api/tabs/{uuid.uuid4()}", 0, None

    def open(self, kind, content=None, **query):
        self.turn += 1
        answer = self.client.post(f"{self.path}/{self.turn}/{kind}", content=content, params=query)
        self.table = answer.json().get("turn", self.table)
        return answer

    def start(self, **settings):
        self.turn += 1
        self.run_path = f"{self.path}/{self.turn}"
        return self.client.post(f"{self.run_path}/run", json={"table": self.table} | settings)

    def get(self, what, **query):
        return self.client.get(f"{self.run_path}/{what}", params=query)

    def outcome(self):
        deadline = time.monotonic() + PATIENCE
        while "stage" in (state := self.get("run").json()):
            assert time.monotonic() < deadline
        return state

    def run(self, **settings):
        self.start(**settings).raise_for_status()
        return self.outcome()


@pytest.fixture(scope="session")
def launch():
    @contextmanager
    def launch(*arguments, **options):
        command = [sys.executable, "-m", "whichk", "explore", *map(str, arguments)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
            try:
                yield Server(process)
            finally:
                process.terminate()

    return launch


@pytest.fixture(scope="package")
def server(launch):
    with launch("--no-browser") as server:
        yield server


@pytest.fixture
def client(server):
    with server.client(**{"X-Whichk-Key": server.key}) as client:
        yield client


@pytest.fixture
def new_tab(client):
    return lambda client=client: Tab(client)


@pytest.fixture
def table(tmp_path):
    """Three blobs in x and y, with a column of noise and one of names."""
    points, noise = datasets.blobs(3, 150).X, np.random.default_rng(0).normal(size=150)
    rows = [f"item {i},{x:.4f},{y:.4f},{z:.4f}" for i, (x, y, z) in enumerate(np.c_[points, noise])]
    path = tmp_path / "shop.csv"
    path.write_text("\n".join(["name,x,y,noise", *rows]))
    return path


@pytest.fixture
def visit(server, page):
    """Opens a part of the explorer in the browser."""
    pytest.importorskip("playwright.sync_api").expect.set_options(timeout=1000 * PATIENCE)
    page.set_default_timeout(1000 * PATIENCE)

    def visit(part="data"):
        if page.url == "about:blank":
            page.goto(server.address)
            page.wait_for_selector("#examples button")
        page.goto(f"{server.root}/#/{part}")
        return page

    return visit


@pytest.fixture
def download(downloads):
    """Clicks a button and returns the file. It watches the folder: Firefox's event has no id to go by."""

    def download(page, button):
        before, deadline = set(downloads.iterdir()), time.monotonic() + PATIENCE
        page.get_by_role("button", name=button).click()
        while True:
            new = list(set(downloads.iterdir()) - before)
            if len(new) == 1 and new[0].suffix not in (".part", ".crdownload") and new[0].stat().st_size:
                return new[0]
            assert time.monotonic() < deadline
            page.wait_for_timeout(50)

    return download
