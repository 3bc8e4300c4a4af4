import pytest

from tests.support.endpoint import ScriptedEndpoint
from twinread.backends import ModelSettings, open_backend


@pytest.fixture
def endpoint():
    with ScriptedEndpoint("Hello.") as scripted:
        yield scripted


@pytest.fixture
def ask(endpoint):
    """Return a function that scripts the endpoint and calls it once."""

    def ask(*steps, **settings):
        endpoint.script(*steps)
        with open_backend(
            ModelSettings(**{"url": endpoint.url, "model": "m", **settings})
        ) as model:
            return model.ask("What does it say?")

    return ask
