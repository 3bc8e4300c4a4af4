"""S3 and Redis as hosted services set them up: with narrow keys, and behind TLS."""

import json
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from django.core.files.base import ContentFile

from annotation.storage.local import StoreUnavailableError
from annotation.storage.s3 import BucketStorage
from tests.support.services import ROOT, free_port, is_listening, program, running, wait_for

QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def bucket(url, key="narrow", **options):
    return BucketStorage(
        bucket_name="twinread", endpoint_url=url, access_key=key, secret_key="secret", **options
    )


def use_in_every_way(storage, content):
    storage.save("trial/a.bin", ContentFile(content))
    with storage.open("trial/a.bin") as file:
        assert file.read() == content
    assert storage.exists("trial/a.bin")
    storage.delete("trial/a.bin")
    assert not storage.exists("trial/a.bin")
    with pytest.raises(FileNotFoundError):
        storage.open("trial/a.bin")


@pytest.mark.parametrize("size", [10, 9 * 2**20], ids=["whole", "in-parts"])
def test_the_real_store_gets_no_optional_checksum(size, team):
    variables, headers = team.twinread.env, set()
    storage = BucketStorage(
        bucket_name=variables["TWINREAD_S3_BUCKET"],
        endpoint_url=variables["AWS_S3_ENDPOINT_URL"],
        access_key=variables["AWS_ACCESS_KEY_ID"],
        secret_key=variables["AWS_SECRET_ACCESS_KEY"],
    )
    storage.connection.meta.client.meta.events.register(
        "before-send", lambda request, **_: headers.update(map(str.lower, request.headers))
    )

    use_in_every_way(storage, b"x" * size)

    assert "authorization" in headers
    assert not [name for name in headers if "checksum" in name or "trailer" in name]


@pytest.mark.parametrize(
    ("style", "address"),
    [(None, "https://s3.example.org/twinread/a"), ("virtual", "https://twinread.s3.example.org/a")],
)
def test_a_compatible_store_is_addressed_by_path_unless_it_needs_otherwise(style, address):
    storage = bucket("https://s3.example.org", addressing_style=style)

    assert storage.url("a").partition("?")[0] == address  # Signing sends no request.


class BucketThatCannotBeListed(BaseHTTPRequestHandler):
    """Answers as AWS documents for a key without s3:ListBucket: 403 for a missing object."""

    protocol_version = "HTTP/1.1"

    def respond(self):
        objects, status, content = self.server.objects, 200, b""
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        is_missing = self.command in ("GET", "HEAD") and self.path not in objects
        if is_missing or "narrow" not in self.headers["Authorization"]:
            status, content = 403, b"<Error><Code>AccessDenied</Code></Error>"
        elif self.command == "PUT":
            objects[self.path] = body
        elif self.command == "DELETE":
            del objects[self.path]
        else:
            content = objects[self.path]
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else content)

    do_GET = do_HEAD = do_PUT = do_DELETE = respond  # noqa: N815

    def log_message(self, *arguments):
        pass


def test_a_key_that_cannot_list_works_and_a_wrong_key_is_not_taken_for_missing_files():
    with ThreadingHTTPServer(("127.0.0.1", 0), BucketThatCannotBeListed) as server:
        server.objects, url = {}, f"http://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            use_in_every_way(bucket(url), b"pixels")
            for read in (bucket(url, "wrong").exists, bucket(url, "wrong").open):
                with pytest.raises(StoreUnavailableError):
                    read("trial/a.bin")
        finally:
            server.shutdown()


CONNECT = """
import json, os, runpy, sys
from celery import Celery

for url, trusted in json.loads(sys.argv[1]):
    os.environ.update(REDIS_URL=url, SSL_CERT_FILE=trusted)
    app = Celery()
    app.config_from_object(runpy.run_module("twinread_site.settings"), namespace="CELERY")
    try:
        app.connection_for_write().ensure_connection(max_retries=0)
        print("connected")
    except Exception as error:
        print(error)
"""


def test_a_broker_behind_tls_must_have_a_trusted_certificate_for_its_name(twinread, tmp_path):
    port, certificate, key = free_port(), tmp_path / "redis.pem", tmp_path / "redis.key"
    create = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=redis"
    files = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run([program("openssl"), *create.split(), *files], check=True, **QUIET)
    server = [program("redis-server"), "--bind", "127.0.0.1", "--port", 0, "--tls-port", port]
    server += ["--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no"]
    attempts = [
        (f"rediss://127.0.0.1:{port}", ""),
        (f"rediss://localhost:{port}", str(certificate)),
        (f"rediss://127.0.0.1:{port}", str(certificate)),
        (f"rediss://127.0.0.1:{port}?ssl_ca_certs={certificate}", ""),
    ]
    command = [sys.executable, "-c", CONNECT, json.dumps(attempts)]

    with running([*server, "--save", ""], cwd=tmp_path, **QUIET):
        wait_for(lambda: is_listening(port))
        printed = subprocess.check_output(command, cwd=ROOT, env=twinread.env, text=True)

    untrusted, misnamed, *trusted = printed.splitlines()
    assert "CERTIFICATE_VERIFY_FAILED" in untrusted
    assert "Hostname mismatch" in misnamed
    assert trusted == ["connected", "connected"]
