import re
import signal
import socket
import subprocess
from urllib.parse import urlsplit

import pytest

from tests.support.services import is_listening, wait_for
from twinread_site.processes import listen


def living(marker):
    """The processes whose environment holds `marker`."""
    table = subprocess.run(["ps", "axeww"], capture_output=True, text=True, errors="replace").stdout
    return [line for line in table.splitlines() if marker in line]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.usefixtures("migrated")
def test_the_web_server_and_the_worker_stop_with_serve(twinread, stop):
    marker = f"TWINREAD_DATA={twinread.env['TWINREAD_DATA']}"
    with twinread.serving() as address:
        wait_for(lambda: len(living(marker)) >= 14)

        twinread.process.send_signal(stop)

        wait_for(lambda: not living(marker))
        assert not is_listening(urlsplit(address).port)


def test_a_port_in_use_is_a_plain_error_and_the_first_admin_gets_a_link(twinread):
    with twinread.serving() as address:
        assert re.search(f"{address}/invitations/\\w+", twinread.process.stdout.readline())
        assert "already in use" in twinread.refuses("serve", "--port", urlsplit(address).port)


def test_a_client_that_connects_while_the_server_starts_gets_replies_without_delay():
    listener, _ = listen("127.0.0.1", 0)
    with listener, socket.create_connection(listener.getsockname()), listener.accept()[0] as early:
        assert early.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
