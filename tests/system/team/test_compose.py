import json
import re
import subprocess
import sys

import pytest

from frontend.common.middleware import MAX_UPLOAD_BYTES
from tests.support.services import ROOT, wait_for
from tests.system.team.compose import SECRETS, config


@pytest.mark.parametrize("secret", SECRETS)
def test_no_secret_has_a_default(tmp_path, secret):
    refused = config(tmp_path, SECRETS | {secret: ""})

    assert refused.returncode != 0
    assert secret in refused.stderr


def test_only_the_web_server_is_published_and_the_gpu_worker_is_asked_for(tmp_path):
    usual = json.loads(config(tmp_path, SECRETS).stdout)["services"]
    services = json.loads(config(tmp_path, SECRETS, "--profile", "gpu").stdout)["services"]

    assert set(usual) == {"web", "worker", "postgres", "redis", "store"}
    assert set(services) - set(usual) == {"gpu-worker"}
    assert all(service["healthcheck"]["test"] for service in services.values())
    published = {name: s["ports"][0]["host_ip"] for name, s in services.items() if "ports" in s}
    assert published == {"web": "127.0.0.1"}


def test_containers_reach_the_host_and_have_ocr_and_the_gpu_worker_insists_on_its_gpu(tmp_path):
    services = json.loads(config(tmp_path, SECRETS, "--profile", "gpu").stdout)["services"]
    web, worker, gpu = (services[name] for name in ("web", "worker", "gpu-worker"))

    for service in (web, worker, gpu):
        assert service["extra_hosts"] == ["host.docker.internal=host-gateway"]
    assert 'ARG EXTRAS="[ocr]"' in (ROOT / "Dockerfile").read_text()
    assert gpu["build"]["args"] == {"EXTRAS": "[ocr,local]"}
    assert gpu["environment"] == worker["environment"] | {"CUDA_VISIBLE_DEVICES": "0"}


def test_the_documented_proxy_allows_the_largest_upload():
    guide = (ROOT / "docs/guides/server.md").read_text()

    assert int(re.search(r"client_max_body_size (\d+)g;", guide)[1]) * 2**30 >= MAX_UPLOAD_BYTES


def test_workers_are_healthy_logs_are_json_and_the_data_folder_holds_no_data(team):
    team.inside.new_project("logged", golds=[["OPEN"]])
    job = team.inside.start_freezing("logged", "1")
    wait_for(team.workers[0].is_healthy)

    def logged(container, **fields):
        lines = container.log.read_text().split("\n")[:-1]
        return any(json.loads(line).items() >= fields.items() for line in lines)

    wait_for(lambda: logged(team.workers[0], job=job, state="done"))
    assert logged(team.web, route="healthz", status=200)
    assert {path.name for path in (team.twinread.folder / "data").iterdir()} <= {"cache"}


BEHIND_A_PROXY = """
from django.core.management import call_command
from django.test import Client

call_command("check", deploy=True, fail_level="WARNING")
client = Client(headers={"Host": "labels.example.org"})
assert client.get("/healthz").status_code == 200
assert client.get("/catalog.js").url == "https://labels.example.org/catalog.js"
passed_on = client.get("/catalog.js", headers={"X-Forwarded-Proto": "https"})
assert (passed_on.status_code, "Strict-Transport-Security" in passed_on) == (200, True)
"""


def test_behind_a_proxy_the_deployment_checks_pass_and_only_http_is_redirected(twinread):
    proxied = {"TWINREAD_URL": "https://labels.example.org", "TWINREAD_PROXIES": "1"}
    command = [sys.executable, ROOT / "manage.py", "shell", "-c", BEHIND_A_PROXY]

    done = subprocess.run(command, env=twinread.env | proxied, capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
