"""A scripted OpenAI-compatible server on loopback, for faults and exact replies.

with ScriptedEndpoint(failure(429), question("What does the sign say?")) as endpoint:
    ...  # Point a model at endpoint.url, then look at endpoint.requests.
"""

import json
import threading
from base64 import b64decode
from collections import deque
from dataclasses import dataclass, field
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

USAGE = {"prompt_tokens": 120, "completion_tokens": 15}


@dataclass
class Response:
    """`body` is bytes, text, or a value to send as JSON."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


HANG_UP = Response(None)
"""Close the connection without a word."""

SILENCE = Response(None)
"""Say nothing until the endpoint stops."""


def completion(content, *, finish_reason="stop", usage=USAGE, **message):
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": content, **message},
        "finish_reason": finish_reason,
    }
    return Response({"choices": [choice]} | ({"usage": usage} if usage else {}))


def question(text):
    return completion(json.dumps({"question": text}, ensure_ascii=False))


def failure(status, message="It went wrong.", *, code=None, retry_after="0.001"):
    """An error in OpenAI's shape. The short Retry-After keeps a client's retries quick."""
    body = {"error": {"message": message, "code": code}}
    return Response(body, status, {"Retry-After": retry_after})


@dataclass
class Request:
    path: str
    headers: dict
    """With names in lower case."""
    body: dict

    @property
    def prompt(self):
        content = self.body["messages"][-1]["content"]
        return content if isinstance(content, str) else content[-1]["text"]

    @property
    def image(self):
        """The file's bytes, or None."""
        content = self.body["messages"][-1]["content"]
        if isinstance(content, str):
            return None
        return b64decode(content[0]["image_url"]["url"].partition(",")[2])


class ScriptedEndpoint:
    """Answers with each step in turn, and with the last one from then on.

    A step is a Response, a string (the reply's content), or a function from a Request to either.
    A function runs in its request's own thread, so it may wait.
    """

    def __init__(self, *steps):
        self.requests = []
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        self.script(*steps)
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.endpoint = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def script(self, *steps):
        """Replace the steps that are left."""
        with self._lock:
            self._steps = deque(steps or [failure(400, "Nothing is scripted.")])

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._stopped.set()
        self._server.shutdown()
        self._server.server_close()

    def respond(self, request):
        with self._lock:
            self.requests.append(request)
            step = self._steps.popleft() if len(self._steps) > 1 else self._steps[0]
        response = step(request) if callable(step) else step
        if response is SILENCE:
            self._stopped.wait()
        return completion(response) if isinstance(response, str) else response


def _body(media_type, content):
    """JSON, or the fields of a form: bytes for a file, and otherwise text."""
    if not (media_type or "").startswith("multipart/form-data"):
        return json.loads(content)
    header = f"Content-Type: {media_type}\r\n\r\n".encode()
    fields = {}
    for part in message_from_bytes(header + content, policy=policy.HTTP).iter_parts():
        name, value = (
            part.get_param("name", header="Content-Disposition"),
            part.get_payload(decode=True),
        )
        fields[name] = value if part.get_filename() else value.decode()
    return fields


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = _body(
            self.headers["Content-Type"], self.rfile.read(int(self.headers["Content-Length"]))
        )
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = self.server.endpoint.respond(Request(self.path, headers, body))
        if response is HANG_UP or response is SILENCE:
            return
        content, media_type = response.body, "text/plain"
        if not isinstance(content, str | bytes):
            content, media_type = json.dumps(content), "application/json"
        content = content.encode() if isinstance(content, str) else content
        self.send_response(response.status)
        headers = {"Content-Type": media_type, "Content-Length": len(content), **response.headers}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass
