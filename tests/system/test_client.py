"""`twinread.client` against a real web server and worker, in other processes."""

import json
import os
import re
import runpy
import signal
import subprocess
import sys
from contextlib import ExitStack
from zipfile import ZipFile

import httpx2
import pytest

from evaluation.uploads import MAX_BYTES_IN_REQUEST
from tests.support import services
from tests.support.commands import Twinread
from tests.support.endpoint import ScriptedEndpoint, failure
from tests.support.factories import picture, region
from twinread.client import ApiError, Client, ClientError, JobFailedError, _uploads

pytestmark = pytest.mark.filterwarnings("ignore:Images whose licence is unknown")


class Server:
    def __init__(self, folder, stack):
        self.twinread, self._stack, self._port = Twinread(folder), stack, services.free_port()
        self.url = self.twinread.env["TWINREAD_URL"] = f"http://127.0.0.1:{self._port}"
        self.twinread("user", "add", "ana", "--admin")
        self.token = self.twinread("user", "token", "ana")
        stack.enter_context(self.twinread.started("worker"))
        self.start_web()
        services.wait_for(lambda: services.is_listening(self._port))

    def start_web(self):
        command = self.twinread.started(
            "web", "--port", self._port, "--processes", 1, start_new_session=True
        )
        self._web = self._stack.enter_context(command)

    def kill_web(self):
        os.killpg(self._web.pid, signal.SIGKILL)
        self._web.wait()
        services.wait_for(lambda: not services.is_listening(self._port))

    def uploads(self):
        return list((self.twinread.folder / "data/files/uploads").glob("*"))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with ExitStack() as stack:
        yield Server(tmp_path_factory.mktemp("server"), stack)


@pytest.fixture
def twinread(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Client(server.url, server.token) as client:
        yield client


def hooks(client, event):
    return client._connection._http.event_hooks[event]


def make_photos(folder, count):
    folder.mkdir(parents=True)
    for number in range(1, count + 1):
        (folder / f"{number}.png").write_bytes(picture())
    return folder


def write_answers(path, count):
    """Write the answers of the annotator after whom the folder is named."""
    path.parent.mkdir(exist_ok=True)
    rows = [
        {"image": f"{n}.png", "annotator": path.parent.name, "answer": {"regions": [region()]}}
        for n in range(1, count + 1)
    ]
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def test_an_upload_survives_a_server_that_is_killed_in_the_middle_of_a_part(
    server, twinread, tmp_path, monkeypatch
):
    monkeypatch.setattr(_uploads, "PART_FILES", 3)
    project, keys = twinread.create_project("restart", "regions"), []

    class Interrupted(httpx2.SyncByteStream):
        def __init__(self, stream):
            self._chunks = list(stream)

        def __iter__(self):
            yield from self._chunks[:-3]
            server.kill_web()
            server.start_web()
            yield from self._chunks[-3:]

    def interrupt_the_second_part(request):
        if request.url.path.endswith("/uploads"):
            keys.append(request.headers["Idempotency-Key"])
            if len(keys) == 2:
                request.stream = Interrupted(request.stream)

    hooks(twinread, "request").append(interrupt_the_second_part)
    job = project.import_images(make_photos(tmp_path / "photos", 11))

    assert (len(set(keys)), keys.count(keys[0]), keys.count(keys[1]) > 1) == (4, 1, True)
    assert job["summary"].startswith("Added: 11. Already here: 0.")
    assert [item["name"] for item in project.items()] == [f"{n}.png" for n in range(1, 12)]
    assert [listed["id"] for listed in project.jobs()] == [job["id"]]
    services.wait_for(lambda: not server.uploads())


def test_nothing_is_done_twice_when_the_first_reply_to_every_change_is_lost(twinread, tmp_path):
    seen = set()

    def lose_first_reply(response):
        if (key := response.request.headers.get("Idempotency-Key")) and key not in seen:
            seen.add(key)
            raise httpx2.ReadError("The reply was lost.")

    hooks(twinread, "response").append(lose_first_reply)
    project = twinread.create_project("lossy", "regions")
    project.import_images(make_photos(tmp_path / "photos", 2))
    project.import_answers([write_answers(tmp_path / n / "a.jsonl", 2) for n in ("ben", "cai")])
    project.add_member("ben", "annotator")
    project.remove_member("ben")
    folder = project.release("1.0")

    types = [job["type"] for job in project.jobs()]
    assert types == ["freeze", "import_uploaded_answers", "import_upload"]
    assert len(json.loads((tmp_path / "lossy-1.0/benchmark.json").read_bytes())["items"]) == 2
    assert project.release("1.0") == folder
    assert (
        project.download("1.0", format="gold-json").read_bytes()
        == (folder / "benchmark.json").read_bytes()
    )
    with pytest.raises(ClientError, match="holds other files"):
        project.download("1.0", "photos")


def test_a_zip_with_a_manifest_is_sent_in_parts_with_every_detail(twinread, tmp_path, monkeypatch):
    monkeypatch.setattr(_uploads, "PART_FILES", 1)
    monkeypatch.setattr("twinread.client._connection.PAGE_SIZE", 1)
    with ZipFile("photos.zip", "w") as archive:
        archive.writestr('街/a "1".png', picture())
        archive.writestr("b.png", picture())
        archive.writestr("broken.png", b"not a picture")
        archive.writestr(
            "manifest.csv",
            "image;language;redistribute;split;shop\nb.png;zh;no;test;7\nbroken.png;;;;\ngone.png;;;;",
        )
    project = twinread.create_project("zipped", "regions")

    with pytest.warns(UserWarning, match="gone.png"):
        job = project.import_images("photos.zip", language="en")

    fields = ("name", "language", "redistributable", "split", "metadata")
    assert [tuple(map(item.get, fields)) for item in project.items()] == [
        ("b.png", "zh", False, "test", {"shop": "7"}),
        ('街/a "1".png', "en", True, "", {}),
    ]
    assert [p["where"] for p in job["problems"]] == ["broken.png", "manifest.csv, row 4, gone.png"]


def test_errors_carry_the_servers_message(server, twinread, tmp_path):
    project = twinread.create_project("errors", "regions")

    with pytest.raises(ApiError, match="There is a project “errors” already") as taken:
        twinread.create_project("errors", "regions")
    with pytest.raises(JobFailedError, match=r"a\.jsonl, line 1: .*1\.png"):
        project.import_answers(write_answers(tmp_path / "ben/a.jsonl", 1))
    with Client(server.url, "wrong") as stranger, pytest.raises(ApiError) as refused:
        stranger.project("errors")

    assert (taken.value.status, refused.value.status) == (400, 401)


def test_the_notebook_guide_leads_to_a_leaderboard_without_django(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(services.ROOT / "docs/samples/draw_signs.py", run_name="__main__")
    guide = (services.ROOT / "docs/guides/notebook.md").read_text()
    code = "".join(re.findall(r"^```python\n(.*?)^```", guide, re.M | re.S))
    code += "import sys; assert 'django' not in sys.modules"
    env = server.twinread.env | {"TWINREAD_TOKEN": server.token}

    done = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    assert "Added: 20." in done.stdout
    assert re.search(r"1 simulated-exact 1\.0\n2 simulated-noisy 0\.", done.stdout), done.stdout


def test_a_release_is_published_and_takes_a_submission(twinread, tmp_path):
    photos = make_photos(tmp_path / "photos", 2)
    (photos / "list.csv").write_text("image,licence\n1.png,CC0-1.0\n2.png,CC0-1.0")
    (guidelines := tmp_path / "guidelines.md").write_text("# Read every sign")
    project = twinread.create_project(
        "public", "regions", taxonomy="advspot", guidelines=guidelines
    )
    project.import_images(photos / "list.csv")
    project.import_answers(write_answers(tmp_path / "ben/a.jsonl", 2).parent, as_gold=True)
    project.draw_splits({"test": 1})
    project.freeze("1")
    rows = [{"id": item["id"], "answer": {"regions": [region()]}} for item in project.items()]
    (predictions := tmp_path / "p.jsonl").write_text("\n".join(map(json.dumps, rows)))

    with pytest.warns(UserWarning, match="datasheet"):
        url = project.publish("1", hide="test")["url"]
    submission = twinread.submit("public", "1", predictions, title="simulated")

    assert httpx2.get(url).status_code == 200
    assert (submission["rank"], submission["score"]) == (1, 1)
    assert twinread.request("GET", "projects/public/guidelines")["text"] == "# Read every sign"
    project.unpublish("1")
    assert httpx2.get(url).status_code == 404


def test_a_large_upload_of_predictions_is_waited_for(twinread, tmp_path):
    project = twinread.create_project("uploads", "regions")
    project.import_images(make_photos(tmp_path / "photos", 1))
    project.import_answers(write_answers(tmp_path / "ben/a.jsonl", 1), as_gold=True)
    project.freeze("1")
    [item] = project.items()
    line = json.dumps({"id": item["id"], "answer": {"regions": [region()]}})
    (file := tmp_path / "p.jsonl").write_text(line + " " * MAX_BYTES_IN_REQUEST)

    run, again = (project.upload_predictions("1", file) for _ in range(2))

    assert (run["score"]["n"], again["id"]) == (1, run["id"])
    assert run["job"] < again["job"]


def test_a_run_is_waited_for_and_a_stopped_one_names_its_cause(server, twinread, tmp_path):
    project = twinread.create_project("runs", "regions")
    project.import_images(make_photos(tmp_path / "photos", 2))
    project.import_answers(write_answers(tmp_path / "ben/a.jsonl", 2), as_gold=True)
    project.freeze("1")

    with ScriptedEndpoint(failure(401)) as endpoint:
        server.twinread("model", "add", "vl", "--url", endpoint.url, "--model", "scripted")
        with pytest.raises(JobFailedError, match="The server needs a key"):
            project.run("1", "vl")
        endpoint.script("[]")
        run = project.run("1", "vl")

    assert [listed["id"] for listed in project.runs("1")] == [run["id"]]
    assert (run["progress"]["state"], run["score"]["n"]) == ("finished", 2)
    assert len(project.download_predictions(run["id"], "p.jsonl").read_text().splitlines()) == 2
