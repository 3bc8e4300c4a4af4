"""The `demo`, `serve`, `web` and `worker` commands."""

import os
import socket
from typing import Annotated

import typer

from twinread.errors import InputError
from twinread_site.cli.site import invitation_url, open_site
from twinread_site.data_folder import data_folder
from twinread_site.processes import (
    DEFAULT_QUEUE,
    PROCESSES,
    WEB_PROCESSES,
    WEB_THREADS,
    listen,
    run_web,
    run_worker,
    serve_on,
)

app = typer.Typer()

LOOPBACK = "127.0.0.1"
TEAM_VARIABLES = ("DATABASE_URL", "REDIS_URL", "TWINREAD_S3_BUCKET", "TWINREAD_URL")
Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port. 0 picks a free one.")]


@app.command()
def demo(port: Port = 8000) -> None:
    """Serve sample projects and accounts, from a separate data folder."""
    for variable in TEAM_VARIABLES:
        os.environ.pop(variable, None)
    os.environ["TWINREAD_DATA"] = str(data_folder() / "demo")
    listener, address = listen(LOOPBACK, port)
    os.environ["TWINREAD_URL"] = address
    open_site()
    from twinread_site.demo.build import ensure_demo

    serve_on(listener, f"Twinread's demo is at {address}\n\n{ensure_demo()}")


@app.command()
def serve(host: Host = LOOPBACK, port: Port = 8000) -> None:
    """Run the web server and the workers, until interrupted."""
    serve_on(*_open(host, port))


@app.command()
def web(
    host: Host = LOOPBACK,
    port: Port = 8000,
    processes: Annotated[
        int, typer.Option(min=1, help="Web processes. Use one for each core.")
    ] = WEB_PROCESSES,
    threads: Annotated[
        int, typer.Option(min=1, max=32, help="Threads in each process.")
    ] = WEB_THREADS,
) -> None:
    """Run only the web server, until interrupted. Jobs wait for a `twinread worker`."""
    listener, greeting = _open(host, port)
    from django.db import connection

    connection.close()  # A connection must not be shared with forked processes.
    print(greeting, flush=True)
    run_web(listener.detach(), processes, threads)


@app.command()
def worker(
    queue: Annotated[
        str, typer.Option(help="The queue to serve. Use gpu for local models.")
    ] = DEFAULT_QUEUE,
    check: Annotated[
        bool, typer.Option("--check", help="Only check that a worker is running on this machine.")
    ] = False,
) -> None:
    """Run a worker, until interrupted."""
    if queue not in PROCESSES:
        raise InputError(f"“{queue}” is not a queue. Use {' or '.join(PROCESSES)}.")
    open_site()
    from annotation.jobs import workers

    if not check:
        run_worker(queue)
    elif not workers.any_on_this_machine():
        raise InputError("No worker is alive on this machine.")


def _open(host: str, port: int) -> tuple[socket.socket, str]:
    """Open the port and the site. Return the socket, and the message to print."""
    listener, address = listen(host, port)
    if not os.environ.get("TWINREAD_URL"):
        os.environ["TWINREAD_URL"] = address
    open_site()
    from accounts.invitations import invite_first_admin

    greeting = f"Twinread is at {address}"
    if secret := invite_first_admin():
        greeting += f"\nThere is no admin yet. To become the first, open {invitation_url(secret)}"
    return listener, greeting
