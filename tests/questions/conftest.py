import pytest

from inference.models import VisionModel
from questions.registry import save_model
from tests.support.endpoint import ScriptedEndpoint
from tests.support.factories import make_project, member
from twinread.backends import ModelSettings


@pytest.fixture
def project():
    return make_project("regions", taxonomy="advspot")


@pytest.fixture
def lead(project):
    return member(project, "lead", "lead")


@pytest.fixture
def reviewers(project):
    return [member(project, f"r{number}", "reviewer") for number in (1, 2, 3)]


@pytest.fixture
def endpoint():
    with ScriptedEndpoint() as scripted:
        yield scripted


@pytest.fixture
def model(endpoint):
    settings = ModelSettings(model="org/vlm", url=endpoint.url, retries=0, concurrency=2)
    return save_model(VisionModel(name="vlm"), settings)
