import pytest

from evaluation import model_calls
from inference import runner
from tests.evaluation.support import RIGHT, add_gold, freeze, register
from tests.support.endpoint import ScriptedEndpoint
from tests.support.factories import make_project


@pytest.fixture
def project():
    return make_project()


@pytest.fixture
def release(project):
    """Return a release of four images, each with the same typo."""
    add_gold(project, 4)
    return freeze(project)


@pytest.fixture
def endpoint(monkeypatch):
    monkeypatch.setattr(model_calls, "CHECK_SECONDS", 0.01)
    monkeypatch.setattr(runner, "POLL_SECONDS", 0.01)
    with ScriptedEndpoint(RIGHT) as scripted:
        yield scripted


@pytest.fixture
def model(endpoint):
    return register(endpoint)
