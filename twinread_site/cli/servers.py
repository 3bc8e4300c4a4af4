import os
import socket
from typing import Annotated

import typer

from twinread.errors import InputError
from twinread_site.cli.site import link, open_site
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
Port = Annotated[int, typer.Option(min=0, max=65535)]


@app.command()
def demo(port: Port = 8000) -> None:
    """Serve sample projects and accounts, from a folder of their own."""
    for variable in TEAM_VARIABLES:
        os.environ.pop(variable, None)
    os.environ["TWINREAD_DATA"] = str(data_folder() / "demo")
    listener, address = listen(LOOPBACK, port)
    open_site()
    from twinread_site.demo.build import ensure_demo

    serve_on(listener, f"Twinread's demo is at {address}\n\n{ensure_demo()}")


@app.command()
def serve(host: str = LOOPBACK, port: Port = 8000) -> None:
    """Run the web server and the workers, until interrupted."""
    serve_on(*_open(host, port))


@app.command()
def web(
    host: str = LOOPBACK,
    port: Port = 8000,
    processes: Annotated[int, typer.Option(min=1, help="One for each core.")] = WEB_PROCESSES,
    threads: Annotated[int, typer.Option(min=1, max=32, help="In each process.")] = WEB_THREADS,
) -> None:
    """Run the web server alone, until interrupted. Jobs wait for a `twinread worker`."""
    listener, greeting = _open(host, port)
    from django.db import connection

    connection.close()  # The server forks, which a connection does not survive.
    print(greeting, flush=True)
    run_web(listener.detach(), processes, threads)


@app.command()
def worker(
    queue: Annotated[str, typer.Option(help="gpu, for the jobs of local models.")] = DEFAULT_QUEUE,
    check: Annotated[
        bool, typer.Option("--check", help="Only ask whether one is alive on this machine.")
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
    """The socket to serve on, and what to tell whoever started the server."""
    listener, address = listen(host, port)
    if not os.environ.get("TWINREAD_URL"):
        os.environ["TWINREAD_URL"] = address
    open_site()
    from accounts.invitations import invite_first_admin

    greeting = f"Twinread is at {address}"
    if secret := invite_first_admin():
        greeting += f"\nThere is no admin yet. To become the first, open {link(secret)}"
    return listener, greeting
