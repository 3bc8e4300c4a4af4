"""The `twinread` command, run as a user runs it, on a data folder of its own."""

import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from urllib.request import Request, urlopen

from tests.support.services import running

_OF_THE_TESTS = ("DJANGO_", "TWINREAD_", "DATABASE_URL", "PYTHONPATH", "PYTHONDONTWRITEBYTECODE")


class Twinread:
    def __init__(self, folder, program=(sys.executable, "-m", "twinread_site"), **variables):
        self.folder, self.program = folder, list(program)
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(_OF_THE_TESTS)}
        self.env = inherited | {"TWINREAD_DATA": str(folder / "data")} | variables

    def __call__(self, *arguments):
        """Standard output of a command that must succeed."""
        done = self.run(*arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def refuses(self, *arguments):
        """Standard error of a command that must fail, without a traceback."""
        done = self.run(*arguments)
        assert done.returncode != 0
        assert "Traceback" not in done.stderr, done.stderr
        return done.stderr

    def run(self, *arguments):
        command = [*self.program, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, **self._options)

    def started(self, *arguments, **options):
        """Run a command for the length of a `with` block, and yield its process."""
        return running([*self.program, *arguments], **self._options, **options)

    @contextmanager
    def serving(self, command="serve"):
        """Yields the address of `serve` or `demo`; `process` is then the command itself."""
        with self.started(command, "--port", 0, stdout=subprocess.PIPE, text=True) as self.process:
            address = re.search(r"http://\S+", self.process.stdout.readline())[0]
            self.env["TWINREAD_URL"] = address
            yield address

    @property
    def _options(self):
        return {"env": self.env, "cwd": self.folder}


def call(address, token, path, **body):
    """Send a GET, or a POST with a body, to a real server. Return JSON, or else bytes."""
    headers = {"Authorization": f"Token {token}", "Content-Type": "application/json"}
    data = json.dumps(body).encode() if body else None
    with urlopen(Request(f"{address}/api/v1/{path}", data, headers)) as reply:
        is_json = reply.headers.get_content_type() == "application/json"
        return json.load(reply) if is_json else reply.read()
