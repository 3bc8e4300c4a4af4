"""An upload is never served, or stored in a bucket, as something that a browser would run."""

from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from annotation import jobs
from tests.support.factories import make_project, member, picture, signed_in

SCRIPT = b"<script>alert(1)</script>"
SVG = b'<svg xmlns="http://www.w3.org/2000/svg">%b</svg>' % SCRIPT

pytestmark = pytest.mark.django_db


class CarelessBucket(BaseHTTPRequestHandler):
    """It notes the type that each object is given, and says of every one that it is HTML."""

    protocol_version = "HTTP/1.1"

    def do_PUT(self):
        self.server.objects[self.path] = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.types.add(self.headers["Content-Type"])
        self.reply(b"")

    def do_GET(self):
        self.reply(self.server.objects[self.path])

    def do_DELETE(self):
        self.reply(b"")

    def do_HEAD(self):
        self.reply(b"")

    def reply(self, content):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def bucket(settings):
    with ThreadingHTTPServer(("127.0.0.1", 0), CarelessBucket) as server:
        server.objects, server.types = {}, set()
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        options = {
            "bucket_name": "files",
            "endpoint_url": f"http://127.0.0.1:{server.server_port}",
            "region_name": "us-east-1",
            "access_key": "test",
            "secret_key": "test",
        }
        store = {"BACKEND": "annotation.storage.s3.BucketStorage", "OPTIONS": options}
        settings.STORAGES = settings.STORAGES | {"default": store}
        yield server
        server.shutdown()


def served_after_a_hostile_upload():
    project = make_project()
    lead = signed_in(member(project, "lead", "lead").user)
    files = [
        SimpleUploadedFile("page.html", SCRIPT, "text/html"),
        SimpleUploadedFile("drawing.svg", SVG, "image/svg+xml"),
        SimpleUploadedFile("drawing.png", SVG, "image/svg+xml"),
        SimpleUploadedFile("both.html.png", picture() + SCRIPT, "text/html"),
    ]

    lead.post("/projects/signs/setup", {"images": "", "files": files})
    jobs.run(project.jobs.get().pk)

    item = project.items.get()
    replies = [lead.get(url) for url in (item.image_url, item.thumbnail_url)]
    assert not any(SCRIPT in reply.getvalue() for reply in replies)
    return [(reply["Content-Type"], reply["X-Content-Type-Options"]) for reply in replies]


def test_only_pixels_are_served_and_as_a_picture():
    assert served_after_a_hostile_upload() == [("image/png", "nosniff"), ("image/jpeg", "nosniff")]


def test_neither_the_browser_nor_a_bucket_chooses_a_files_type(bucket):
    assert served_after_a_hostile_upload() == [("image/png", "nosniff"), ("image/jpeg", "nosniff")]
    assert bucket.types == {"application/octet-stream", "image/png", "image/jpeg"}


def test_a_large_upload_is_not_read_until_its_sender_has_signed_in():
    browser = Client(enforce_csrf_checks=True)
    browser.get("/sign-in")

    reply = browser.post("/sign-in", {"file": SimpleUploadedFile("a", bytes(3_000_000))})

    assert reply.status_code == 302
    assert len(reply.wsgi_request.read()) > 3_000_000
