"""The web server and the workers, and `serve`, which runs them together."""

import gc
import os
import signal
import socket
import subprocess
import sys
import threading
import time
import warnings
from contextlib import suppress
from functools import partial
from importlib import import_module

from twinread.errors import InputError
from twinread_site.data_folder import lock_folder

GRACE_SECONDS = 5
WEB_PROCESSES, WEB_THREADS = 2, 8
DEFAULT_QUEUE = "celery"
PROCESSES = {DEFAULT_QUEUE: 6, "gpu": 1}
"""Worker processes by queue. Model calls can occupy several for hours, but each process would
load its own copy of a local model."""
WORKER_NICENESS = 10
"""Jobs give way to annotators' requests when they share a processor."""


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """Bind the port, and return the socket and its URL. Call this before any slow start-up."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise InputError(f"Cannot listen on {host}, port {port}: {cause}.") from None
    # Gunicorn sets this too, but a client that connects before that waits 40 ms for every reply.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    shown = socket.gethostname() if host in ("0.0.0.0", "::") else host
    return listener, f"http://{f'[{shown}]' if ':' in shown else shown}:{listener.getsockname()[1]}"


def serve_on(listener: socket.socket, greeting: str) -> None:
    """Run the web server and a worker for each queue, until any of them stops."""
    _create_broker()
    for stop in (signal.SIGINT, signal.SIGTERM):  # A script's background job ignores the first.
        signal.signal(stop, signal.default_int_handler)
    command = [sys.executable, "-P", "-m", __name__]
    start, port = partial(subprocess.Popen, stdin=subprocess.PIPE), listener.fileno()
    children = [start([*command, "web", str(port)], pass_fds=[port])]
    children += [start([*command, "worker", queue]) for queue in PROCESSES]
    listener.close()  # The port is free again as soon as the web server ends.
    try:
        print(greeting, flush=True)
        while all(child.poll() is None for child in children):
            time.sleep(0.3)
        raise InputError("The web server or a worker has stopped; its log is above.")
    except KeyboardInterrupt:
        pass
    finally:
        for stop in (signal.SIGTERM, signal.SIGQUIT, signal.SIGKILL):
            for child in children:
                child.send_signal(stop)
            for child in children:
                with suppress(subprocess.TimeoutExpired, KeyboardInterrupt):
                    child.wait(GRACE_SECONDS)


def run_web(descriptor: int, processes: int = WEB_PROCESSES, threads: int = WEB_THREADS) -> None:
    from gunicorn.app.wsgiapp import run

    sys.argv = [
        *("gunicorn", "twinread_site.wsgi", f"--bind=fd://{descriptor}", "--preload"),
        *(f"--workers={processes}", f"--threads={threads}", "--worker-class=gthread"),
        f"--graceful-timeout={GRACE_SECONDS - 2}",
        *("--log-level=warning", "--no-control-socket", "--config=python:twinread_site"),
    ]
    run()


def run_worker(queue: str) -> None:
    """Run a Celery worker. On the default queue it also runs beat, whose tasks are idempotent."""
    import django

    from twinread_site.celery import app

    django.setup()
    from annotation.jobs.workers import on_duty

    os.nice(WORKER_NICENESS)
    import_module("scipy.optimize")  # Before forking, so that no job waits for it.
    _create_broker()
    gc.freeze()  # Otherwise each process's first collection copies all of the shared memory.
    # That warning is about unpickling messages as root, and messages here are JSON.
    warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")  # They would flood the log.
    with on_duty("" if queue == DEFAULT_QUEUE else queue, PROCESSES[queue]):
        app.worker_main(
            [
                *("--quiet", "worker", "--loglevel=WARNING"),
                *(f"--queues={queue}", f"--concurrency={PROCESSES[queue]}"),
                f"--hostname={queue}-{os.getpid()}@%h",
                *("--without-gossip", "--without-mingle", "--without-heartbeat"),
                *(["--beat"] if queue == DEFAULT_QUEUE else []),
            ]
        )


def _create_broker() -> None:
    """Create kombu's SQLite tables under a lock, since two processes doing so at once fail."""
    from django.conf import settings
    from kombu import Queue
    from sqlalchemy.pool import NullPool

    from twinread_site.celery import app

    if settings.CELERY_BROKER_URL.startswith("sqla+"):
        # A worker forks, and a pooled connection to SQLite does not survive that.
        app.conf.broker_transport_options = {"poolclass": NullPool}
        with lock_folder(settings.DATA_FOLDER), app.connection_for_write() as broker:
            for queue in PROCESSES:
                Queue(queue, channel=broker.default_channel).declare()


def _stop_with_parent() -> None:
    """Stop when standard input closes. It is a pipe from `serve`, so this works after SIGKILL."""
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    if sys.argv[1] == "web":
        run_web(int(sys.argv[2]))
    else:
        run_worker(sys.argv[2])
