from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.support.endpoint import ScriptedEndpoint
from tests.system.team.compose import Compose
from tests.system.team.shell import Shell


@pytest.fixture(scope="package")
def _stack():
    with TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)  # PostgreSQL may run as another user.
        stack = Compose(Path(folder), TWINREAD_HEARTBEAT="0.7")
        try:
            stack.up()
            with Shell(stack.twinread.env) as stack.inside:
                yield stack
        finally:
            stack.down()


@pytest.fixture
def team(_stack):
    """A running team set-up. Its `inside` has the functions of inside.py."""
    _stack.up()
    return _stack


@pytest.fixture
def endpoint():
    with ScriptedEndpoint() as scripted:
        yield scripted
