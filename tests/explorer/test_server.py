"""The process and its refusals, against servers that these tests start."""

import http.client
import io
import os
import signal
import socket
import subprocess
import sys

import numpy as np
import polars as pl
import psutil
import pytest

import whichk
from whichk.cli import main
from whichk.data.streams import stream
from whichk.explorer import limits, serve

DEMO = {"shape": "blobs", "clusters": 3, "rows": 60, "spread": 1, "seed": 0}


def test_it_listens_on_loopback_alone(server):
    sockets = psutil.Process(server.process.pid).net_connections()
    assert [each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN] == ["127.0.0.1"]


@pytest.mark.parametrize("path", ["/", "/api/setup"])
@pytest.mark.parametrize(
    "header",
    [
        {"Host": "other.example"},
        {"Host": "localhost.other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_a_foreign_host_or_origin_is_refused(server, client, path, header):
    assert client.get(path, headers={"Origin": server.root}).status_code == 200
    assert client.get(path, headers=header).status_code == 403


@pytest.mark.parametrize("headers", [{}, {"X-Whichk-Key": "wrong"}])
def test_a_table_cannot_be_read_without_the_key(server, new_tab, table, headers):
    tab = new_tab()
    tab.open("upload", table.read_bytes(), name="shop.csv")
    tab.run()
    assert "item 1" in tab.get("labels", k=3, format=".csv").text
    with server.client(**headers) as stranger:
        for what in ("run", "labels", "report", "at", "evidence"):
            assert stranger.get(f"{tab.run_path}/{what}?k=3&format=.csv").status_code == 403
        assert new_tab(stranger).open("given").status_code == 403
        assert server.key not in stranger.get("/").text


def test_no_request_names_a_path(client, new_tab, table):
    for path in (str(table), f"/figures/{table}", "/figures/..%2FREADME.md", "/%2e%2e/app.py"):
        assert client.get(path).status_code == 404
    tab = new_tab()
    assert tab.open("example", name=str(table)).status_code == 422
    assert tab.open("given", name=str(table)).status_code == 404
    assert "is empty" in tab.open("upload", b"", name=str(table)).json()["error"]
    assert "noise" not in tab.open("upload", bytes(table), name="a.csv").text


def test_an_upload_past_the_limit_is_refused_before_it_is_sent(server):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=30)
    headers = {"X-Whichk-Key": server.key, "Content-Length": str(limits.UPLOAD_BYTES + 1)}
    connection.request("POST", "/api/tabs/a/1/upload", headers=headers)
    answer = connection.getresponse()
    assert (answer.status, b"200 MB" in answer.read()) == (413, True)
    connection.close()


def test_a_body_of_undeclared_length_is_cut_off_at_the_limit(client):
    chunks = (b" " * 10**6 for _ in range(limits.SETTINGS_BYTES // 10**6 + 1))
    assert client.post("/api/tabs/a/1/run", content=chunks).status_code == 413


@pytest.mark.parametrize(
    "change", [{"rows": 10_001}, {"clusters": 11}, {"spread": "nan"}, {"seed": -1}, {"shape": "x"}, {"k": 99}]
)
def test_a_demo_past_its_limits_is_refused(client, change):
    answer = client.get("/api/demos/elbow", params=DEMO | change)
    assert answer.status_code == 422
    assert answer.json()["error"].startswith(next(iter(change)))


@pytest.mark.parametrize(
    ("settings", "words"),
    [({"to": 101}, "Highest k"), ({"from": 5, "to": 3}, "from 5 to 100"), ({"columns": []}, "No column")],
)
def test_bad_settings_are_refused(new_tab, settings, words):
    tab = new_tab()
    tab.open("example", name="blobs")
    assert words in tab.start(**settings).json()["error"]


@pytest.mark.parametrize("content", [b"", b"PAR1 cut short", b"a,b\nred,cat\nblue,dog\n"])
def test_a_bad_file_gets_the_commands_own_message(new_tab, content, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bad.csv").write_bytes(content)
    assert main(["bad.csv"]) == 1
    tab = new_tab()
    opened = tab.open("upload", content, name="bad.csv").json()
    message = (opened if "error" in opened else tab.run()["failure"])["error"]
    assert capsys.readouterr().err.startswith(f"whichk: {message}")


def test_a_late_request_never_undoes_a_newer_one(client, new_tab):
    tab = new_tab()
    tab.open("example", name="blobs")
    tab.open("example", name="penguins")
    tab.run()
    assert client.post(f"{tab.path}/1/example?name=rings").status_code == 409
    assert client.post(f"{tab.path}/2/run", json={"table": 2}).status_code == 409
    assert client.post(f"{tab.path}/9/run", json={"table": 1}).status_code == 409
    assert tab.outcome()["verdict"]["extent"] == "342 rows in 4 columns"


def test_many_uploads_neither_fill_the_memory_nor_disturb_another_tab(server, new_tab):
    quiet, busy, file = new_tab(), new_tab(), io.BytesIO()
    quiet.open("example", name="penguins")
    quiet.run()
    np.save(file, np.random.default_rng(0).normal(size=(250_000, 20)))  # 40 MB
    held = []
    for _ in range(12):
        busy.open("upload", file.getvalue(), name="big.npy").raise_for_status()
        held.append(psutil.Process(server.process.pid).memory_info().rss)
    assert min(held[-3:]) - max(held[:3]) < 80e6
    assert "Gentoo" in quiet.get("labels", k=2, format=".csv").text


def test_the_least_recently_used_tab_gives_way(new_tab):
    first, second, *others = (new_tab() for _ in range(limits.TABS + 1))
    for tab in (first, second, *others[:-1]):
        tab.open("example", name="blobs")
    first.run()
    others[-1].open("example", name="blobs")
    assert first.get("run").status_code == 200
    assert "make room" in second.start().json()["error"]


def test_cancelling_stops_the_work(client, new_tab):
    tab, file = new_tab(), io.BytesIO()
    np.save(file, np.random.default_rng(0).random((50_000, 20)))
    tab.open("upload", file.getvalue(), name="big.npy")
    tab.start(to=100)
    client.delete(f"{tab.run_path}/run")
    assert tab.outcome() == {"failure": {"error": "The run was cancelled."}}
    assert tab.get("at", k=2).status_code == 409


def test_a_file_whose_reading_was_cancelled_does_not_replace_the_table(server, new_tab):
    tab = new_tab()
    tab.open("example", name="penguins")
    tab.run()
    content = pl.DataFrame(np.random.default_rng(0).random((50_000, 10))).write_csv().encode()
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=30)
    connection.request("POST", f"{tab.path}/9/upload", content, {"X-Whichk-Key": server.key})
    connection.close()
    for _ in range(2):  # by then, the first would have been read
        new_tab().open("upload", content).raise_for_status()
    assert "Gentoo" in tab.get("labels", k=2, format=".csv").text


@pytest.mark.skipif(os.name != "posix", reason="Uses a shell script as the browser, and SIGINT.")
def test_a_file_a_taken_port_the_browser_and_ctrl_c(launch, new_tab, table, tmp_path):
    browser, told = tmp_path / "browser", tmp_path / "told"
    os.mkfifo(told)
    browser.write_text(f'#!/bin/sh\nprintf %s "$1" > "{told}"\n')
    browser.chmod(0o700)
    options = {"env": os.environ | {"BROWSER": str(browser)}, "stderr": subprocess.PIPE}
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        launch(table, "--port", port := taken.getsockname()[1], **options) as server,
        server.client(**{"X-Whichk-Key": server.key}) as client,
    ):
        assert server.port != port
        opened = tmp_path / told.read_text().removeprefix("file://")
        assert server.key not in str(opened)  # other users can see a command line
        assert server.address in opened.read_text()
        assert opened.parent.stat().st_mode & 0o077 == 0
        tab = new_tab(client)
        assert tab.open("given").json()["used"] == ["x", "y", "noise"]
        k = tab.run()["verdict"]["shown"]
        labels = pl.read_csv(tab.get("labels", k=k, format=".csv").content)["cluster"]
        assert labels.to_list() == whichk.choose_k(table).cut.labels.tolist()
        server.process.send_signal(signal.SIGINT)
        said = server.process.communicate(timeout=30)[1]
        assert f"Port {port} is taken" in said
        assert "Traceback" not in said
        assert not opened.exists()


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    with pytest.raises(ImportError, match=r"whichk\[explore\]"):
        serve()


def test_a_missing_file_is_refused_before_serving(tmp_path):
    with pytest.raises(ValueError, match="Cannot read"):
        serve(tmp_path / "absent.csv")


@pytest.mark.filterwarnings("ignore:Using `httpx`")
def test_a_streamed_file_can_be_explored_and_its_labels_downloaded(table, new_tab, monkeypatch):
    from starlette.testclient import TestClient

    from whichk.explorer.app import create_app
    from whichk.explorer.tables import Given

    expected = whichk.choose_k(table, columns=["x", "y"])
    monkeypatch.setattr(stream, "STREAMED_BYTES", 0)
    given = Given(table)
    assert isinstance(given.open({}, afresh=False).source, stream.Stream)
    with TestClient(create_app("key", given), "http://localhost", headers={"X-Whichk-Key": "key"}) as client:
        tab = new_tab(client)
        assert tab.open("given").json()["used"] == ["x", "y", "noise"]
        assert tab.run(columns=["x", "y"])["verdict"]["headline"] == expected.headline
        assert len(tab.get("at", k=4).json()["clusters"]) == 4
        assert "shop.csv" in tab.get("report", k=3).text
        for suffix, read in ((".csv", pl.read_csv), (".parquet", pl.read_parquet)):
            labelled = read(tab.get("labels", k=3, format=suffix).content)
            assert labelled["cluster"].to_list() == expected.labels_at(3).tolist()
