"""The services of docker-compose.yml, each run with its own command as a plain process.

Only what a container would have given them differs: their ports, their folder and their address.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from tests.support.commands import Twinread
from tests.support.services import ROOT, free_port, is_listening, program, wait_for

SECRETS = {
    name: f"{name[:5]}0123456789abcdef" * 3
    for name in ("TWINREAD_SECRET_KEY", "POSTGRES_PASSWORD", "REDIS_PASSWORD", "STORE_PASSWORD")
}
PORTS = {"web": 8000, "postgres": 5432, "redis": 6379, "store": 8333}


def config(folder, variables, *options):
    """`docker compose config`, with `variables` in a .env in `folder`."""
    (folder / ".env").write_text("".join(f"{k}={v}\n" for k, v in variables.items()))
    command = [program("docker-compose"), "-f", ROOT / "docker-compose.yml", *options]
    command += ["--project-directory", folder, "config", "--format", "json"]
    return subprocess.run(command, capture_output=True, text=True, env={"HOME": str(folder)})


class Container:
    def __init__(self, service, folder, command, port=None, **options):
        self.command, self.port, self.process = list(map(str, command)), port, None
        self._check, self.log = service["healthcheck"]["test"][1:], folder.with_suffix(".log")
        self.options = {"cwd": folder, "env": service["environment"]} | options

    def start(self):
        if self.process is None or self.process.poll() is not None:
            with self.log.open("a") as log:
                self.process = subprocess.Popen(
                    self.command,
                    stdout=subprocess.DEVNULL,
                    stderr=log,
                    start_new_session=True,
                    **self.options,
                )

    def kill(self, how=signal.SIGKILL):
        if self.process and self.process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, how)
            self.process.wait()
            wait_for(lambda: not (self.port and is_listening(self.port)))

    def is_healthy(self):
        if self.port and not is_listening(self.port):
            return False
        name, *arguments = self._check
        command = [_installed(name), *arguments]
        return subprocess.run(command, capture_output=True, **self.options).returncode == 0


class Compose:
    def __init__(self, folder, **variables):
        self._folder, self.ports = folder, {name: free_port() for name in PORTS}
        self.address = f"http://127.0.0.1:{self.ports['web']}"
        text = config(folder, SECRETS | variables).stdout
        for name, port in PORTS.items():
            text = re.sub(rf"\b{name}:{port}\b", f"127.0.0.1:{port}", text)
            text = re.sub(rf'(?<=[:"]){port}\b', str(self.ports[name]), text)
        self._services = json.loads(text.replace("0.0.0.0", "127.0.0.1"))["services"]

        self.postgres, self.store = self._postgres(), self._store()
        self.redis = self._container("redis", "--bind", "127.0.0.1", "--port", self.ports["redis"])
        self.twinread = Twinread(folder, **self._services["web"]["environment"])
        self.web = self._container("web", "--port", self.ports["web"], env=self.twinread.env)
        self.workers = [self._container("worker", env=self.twinread.env) for _ in range(2)]

    def up(self):
        """Start whatever is not running. Workers are not waited for."""
        needed = [self.postgres, self.redis, self.store]
        for group in (needed, [self.web, *self.workers]):
            before = [container.process for container in group]
            for container in group:
                container.start()
            for container, process in zip(group, before, strict=True):
                if container.port and container.process is not process:
                    wait_for(container.is_healthy)

    def down(self):
        for container in (self.web, *self.workers, self.redis, self.store):
            container.kill()
        self.postgres.kill(signal.SIGQUIT)

    def weed_shell(self, line):
        command = [program("weed"), "shell", f"-master={self._master}"]
        subprocess.run(command, input=line, text=True, capture_output=True, check=True)

    def _container(self, name, *more, prefix=(), **options):
        (folder := self._folder / name).mkdir(exist_ok=True)
        first, *arguments = [*prefix, *self._services[name]["command"], *more]
        command = [_installed(first), *arguments]
        return Container(self._services[name], folder, command, self.ports.get(name), **options)

    def _postgres(self):
        """What the image does on its first start, then its command."""
        user = {"user": "nobody"} if os.geteuid() == 0 else {}
        place = ("-D", ".", "-k", "", "-h", "127.0.0.1", "-p", self.ports["postgres"], "-F")
        container = self._container("postgres", *place, **user)
        folder, given = container.options["cwd"], container.options["env"]
        if user:
            shutil.chown(folder, "nobody")
        (password := self._folder / "password").write_text(given["POSTGRES_PASSWORD"])
        name, quiet = given["POSTGRES_USER"], {"capture_output": True, "check": True, **user}
        options = ["-U", name, "--pwfile", password, "-A", "scram-sha-256", "-E", "UTF8", "-N"]
        subprocess.run([program("initdb"), *options, "--locale=C", "."], cwd=folder, **quiet)
        create = f"CREATE DATABASE {name}".encode()
        single = [program("postgres"), "--single", "-F", "-D", ".", "postgres"]
        subprocess.run(single, input=create, cwd=folder, **quiet)
        return container

    def _store(self):
        ports = {
            f"-{part}.port{protocol}": free_port()
            for part in ("master", "volume", "filer", "s3")
            for protocol in ("", ".grpc")
        } | {"-s3.port": self.ports["store"]}
        self._master = f"127.0.0.1:{ports['-master.port']}.{ports['-master.port.grpc']}"
        options = [f"{option}={port}" for option, port in ports.items()]
        options += [f"-dir={self._folder / 'store'}", "-volume.minFreeSpace=0"]
        return self._container("store", *options, prefix=["weed"])


def _installed(name):
    ours = Path(sys.executable).with_name(name)
    return ours if ours.exists() else program(name)
