import base64
import http.client
import io
import json
import os
import signal
import socket
import subprocess
import sys
import time
import zipfile
from contextlib import closing
from urllib.parse import quote, urlsplit

import psutil
import pytest
from starlette.exceptions import HTTPException
from support import typed
from tables.workbook_files import xlsx

from chalkfit.workbench import serving
from chalkfit.workbench.requests import MOST_FILES, REQUEST_BYTES, UPLOAD_BYTES, JobKind
from chalkfit.workbench.saving import WORK_BYTES
from chalkfit.workbench.shelf import Shelf
from chalkfit.workbench.work import DataFile

MEAN = "data y\nmu ~ Normal(0, 100)\ny ~ Normal(mu, 1)\n"


def connect(address):
    return http.client.HTTPConnection(urlsplit(address).netloc, timeout=60)


def fetch(address, path="", body=None, headers=None):
    """A path that starts with / goes without the token."""
    with closing(connect(address)) as connection:
        body = json.dumps(body) if isinstance(body, dict) else body
        target = path if path.startswith("/") else urlsplit(address).path + path
        connection.request("GET" if body is None else "POST", target, body, headers or {})
        response = connection.getresponse()
        response.body = response.read()
        return response


def upload(server, content, name="data.csv"):
    return json.loads(fetch(server.address, f"api/files?name={quote(name)}", content).body)


def job(server, kind, **fields):
    lines = fetch(server.address, f"api/jobs/{kind}", fields).body.splitlines()
    return {key: value for line in lines for key, value in json.loads(line).items()}


def test_it_listens_on_loopback_only(server):
    assert fetch(server.address).status == 200
    assert [s.getsockname()[0] for listening in server.servers for s in listening.sockets] == ["127.0.0.1"]


@pytest.mark.parametrize("path", ["/", "/main.js", "/api/start", "/wrong/", "/wrong/api/start", "/%C3%A9/"])
def test_nothing_is_served_without_the_token(server, path):
    response = fetch(server.address, path)
    assert response.status == 403
    assert urlsplit(server.address).path.strip("/").encode() not in response.body


@pytest.mark.parametrize(
    ("name", "value", "status"),
    [
        ("Host", "localhost:{port}", 200),
        ("Host", "other.example:{port}", 403),
        ("Host", "127.0.0.1.other.example:{port}", 403),
        ("Host", "127.0.0.1", 403),
        ("Origin", "http://127.0.0.1:{port}", 200),
        ("Origin", "http://127.0.0.1:1", 403),
        ("Origin", "http://other.example", 403),
        ("Origin", "null", 403),
    ],
)
def test_foreign_hosts_and_origins_are_refused(server, name, value, status):
    headers = {name: value.format(port=urlsplit(server.address).port)}
    assert fetch(server.address, "api/check", {"text": MEAN}, headers).status == status


def test_every_address_has_the_guards(server):
    paths = ["check", "family", "prior", "files", "save", "reopen", *(f"jobs/{kind.value}" for kind in JobKind)]
    for path in paths:
        assert fetch(server.address, f"/api/{path}", {}).status == 403
        for header in ("Host", "Origin"):
            assert fetch(server.address, f"api/{path}", {}, {header: "other.example"}).status == 403
        assert fetch(server.address, f"api/{path}", b"", {"Content-Length": str(WORK_BYTES + 1)}).status == 413


def test_every_answer_has_a_strict_policy(server):
    for path in ("", "api/start", "nothing", "/"):
        policy = fetch(server.address, path).getheader("content-security-policy")
        assert policy.startswith("default-src 'none'")
        assert "unsafe" not in policy


@pytest.mark.parametrize(
    "path", ["../routes.py", "..%2Froutes.py", "..%5Croutes.py", "api/jobs/../../../routes.py", "shared"]
)
def test_only_the_page_is_served(server, path):
    assert fetch(server.address, path).status == 404


def test_requests_are_capped_whether_or_not_they_state_their_size(server):
    assert fetch(server.address, "api/files", b"", {"Content-Length": str(UPLOAD_BYTES + 1)}).status == 413
    assert fetch(server.address, "api/check", iter([b" " * (REQUEST_BYTES + 1)])).status == 413


@pytest.mark.parametrize(
    "body",
    [
        *(b"[", b"[]", {"text": 5}, {"missing": [1]}, {"level": "high"}, {"data": {}}, {"join": "a"}, {"range": 5}),
        *({"seed": -1}, {"plot": {"size": 5}}, {"pinned": [{}] * 9}, {"choices": {"top": 0.5}}, {"data": "a"}),
    ],
)
def test_a_malformed_request_is_refused(server, body):
    response = fetch(server.address, "api/jobs/fit", body)
    assert (response.status, "Reload" in json.loads(response.body)["problem"]["message"]) == (400, True)


def test_text_is_never_a_path_or_a_program(server, tmp_path):
    (tmp_path / "mean.model").write_text(MEAN)
    (tmp_path / "mean.csv").write_text("y\n1\n2\n")
    data = upload(server, b"y\n1\n2\n")
    stan = "parameters { real mu; }\nmodel { mu ~ normal(0, 1); }"
    for text in (str(tmp_path / "mean.model"), stan, "import os\nprint(os.getcwd())"):
        for kind in ("fit", "priors", "download"):
            assert job(server, kind, text=text, data=data, name="model.stan")["problem"]["line"] == 1
    path = str(tmp_path / "mean.csv")
    assert fetch(server.address, "api/jobs/fit", {"text": MEAN, "data": {"key": path}}).status == 410
    for role in ("stacked", "join"):
        assert fetch(server.address, "api/jobs/fit", {"text": MEAN, "data": data, role: [{"key": path}]}).status == 410
    assert "fit" not in job(server, "fit", text=MEAN, data=upload(server, path.encode(), name=path))


def test_no_file_counts_twice(server):
    data = upload(server, b"y\n1\n2\n")
    for files in ({"stacked": [data]}, {"join": [data, data]}):
        assert fetch(server.address, "api/jobs/fit", {"text": MEAN, "data": data, **files}).status == 400


def test_data_in_use_outlast_later_uploads():
    shelf, data, unused = Shelf([]), DataFile("data", b"y"), DataFile("unused", b"y")
    for file in [data, unused, *(DataFile("map", b"%d" % number) for number in range(2 * MOST_FILES))]:
        shelf.add(file)
        assert shelf.find(data.key) == data
    with pytest.raises(HTTPException):
        shelf.find(unused.key)


def test_the_command_line_gives_the_same_numbers(server, command, tmp_path, monkeypatch):
    rows = [["y", "kind"], *([value, "a b"] for value in (1.5, 2.5, -999, 4)), [50, "other"]]
    book = xlsx({"day 1": [["y"], [7], [8]], "day 2": rows})
    options = {"sheet": "day 2", "missing": ["-999"], "where": 'kind == "a b"', "level": 0.9}
    work = {"text": MEAN, "name": "my mean.model", "data": upload(server, book, "-plate 1.xlsx"), **options}
    shown = job(server, "fit", **work)["fit"]
    assert shown["estimates"]["rows"][0][0] == "mu = 2.67 ± 0.58"

    monkeypatch.chdir(tmp_path)
    for copy, content in zip(shown["command"]["copies"], [MEAN.encode(), book], strict=True):
        (tmp_path / copy["name"]).write_bytes(content)
    printed = json.loads(command(*typed(shown["command"]["lines"][0])[1:], "--json").stdout)
    packed = base64.b64decode(job(server, "download", **work, choices={"download": "figures"})["download"]["content"])
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        (results,) = (name for name in archive.namelist() if name.endswith(".json"))
        assert json.loads(archive.read(results))["estimates"] == printed["estimates"]
        assert {name.rpartition(".")[2] for name in archive.namelist()} >= {"svg", "png", "pdf", "csv", "html"}
        assert {"figures/data-ecdf.pdf", "figures/priors.svg", "figures/prior-predictive-1.png"} <= {
            *archive.namelist()
        }


def test_an_error_about_the_data_has_its_line(server):
    found = job(
        server, "fit", text='mu ~ Normal(0, 1)\ndata y = "z"\ny ~ Normal(mu, 1)', data=upload(server, b"y\n1\n")
    )
    assert (found["problem"]["line"], 'no column "z"' in found["problem"]["message"]) == (2, True)


def test_an_abandoned_fit_is_stopped_and_holds_nothing_up(server, slow):
    text, content = slow
    with closing(connect(server.address)) as connection:
        body = json.dumps({"text": text, "data": upload(server, content)})
        connection.request("POST", urlsplit(server.address).path + "api/jobs/fit", body)
        with connection.getresponse() as response:
            assert "progress" in json.loads(response.readline())
            (worker,) = (w for w in list(server.pool.workers) if w.fitted and w.fitted.text == text)
            assert job(server, "fit", text=MEAN, data=upload(server, b"y\n1\n3\n"))["fit"]["status"] != "fail"
    for _ in range(300):
        if has_stopped := worker not in server.pool.workers or worker in server.pool.idle:
            break
        time.sleep(0.1)
    assert has_stopped


def test_the_helpers_of_a_worker_end_with_it(server, slow):
    text, content = slow
    halves = b"y,half\n" + b"".join(b"%s,%d\n" % (row, n % 2) for n, row in enumerate(content.split()[1:]))
    connection = connect(server.address)
    body = json.dumps({"text": text, "data": upload(server, halves), "by": "half"})
    connection.request("POST", urlsplit(server.address).path + "api/jobs/fit", body)
    response = connection.getresponse()
    assert b"Waiting for the workers" in response.readline()
    (worker,) = (w for w in list(server.pool.workers) if w.fitted_by_group and w.fitted_by_group.by == "half")
    while len(helpers := psutil.Process(worker.process.pid).children(recursive=True)) < 3:
        time.sleep(0.05)
    response.close()
    connection.close()
    for _ in range(300):
        if not (left := [one for one in helpers if one.is_running() and one.status() != psutil.STATUS_ZOMBIE]):
            break
        time.sleep(0.1)
    assert left == []


@pytest.mark.skipif(os.name == "nt", reason="Ctrl-C cannot be sent to one process alone.")
def test_the_command_prints_its_address_and_stops_at_ctrl_c(examples):
    before = {path: path.read_bytes() for path in examples.iterdir()}
    arguments = ["serve", "tubulin.model", "tubulin.csv", "--port", "0", "--no-browser"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    restore = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}  # A background job ignores it.
    with subprocess.Popen([sys.executable, "-m", "chalkfit", *arguments], **pipes, **restore) as process:
        try:
            work = json.loads(fetch(process.stdout.readline().split()[-1], "api/start").body)["work"]
        finally:
            process.send_signal(signal.SIGINT)
        # The workers share its standard error, so this returns only once they too have ended.
        assert "Traceback" not in process.communicate(timeout=30)[1]
    assert process.returncode == 0
    assert (work["text"], work["data"]["name"]) == (before[examples / "tubulin.model"].decode(), "tubulin.csv")
    assert {path: path.read_bytes() for path in examples.iterdir()} == before


def test_a_second_workbench_gets_the_same_port_each_time(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as first:
        with socket.create_server(("127.0.0.1", 0)) as free:
            ports = [first.getsockname()[1], free.getsockname()[1]]
        monkeypatch.setattr(serving, "_USUAL_PORTS", ports)
        with serving._listen(None) as second:
            assert second.getsockname()[1] == ports[1]


def test_what_cannot_be_served_says_why(command, examples):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        cases = {
            (): "cannot be used",
            ("absent.model",): "no model file",
            ("tubulin.model", "absent.csv"): "absent.csv cannot be read",
            ("tubulin.model", "tubulin.csv", "./tubulin.csv"): "given twice",
            ("tubulin.model", "tubulin.csv", "--join", "no_map.csv"): "no_map.csv cannot be read",
            ("tubulin.model", "--join", "tubulin.csv"): "--join is about a data file",
            ("tubulin.csv",): "the model comes first",
            ("program.stan",): "only chalkfit's model language",
        }
        for arguments, message in cases.items():
            done = command("serve", *arguments, "--port", port, "--no-browser")
            assert (done.exit_code, message in done.stderr) == (2, True), done.stderr
