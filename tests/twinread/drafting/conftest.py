from io import BytesIO

import pytest
from PIL import Image

from tests.support.endpoint import ScriptedEndpoint
from twinread.backends import ModelSettings, open_backend


@pytest.fixture
def endpoint():
    with ScriptedEndpoint() as scripted:
        yield scripted


@pytest.fixture
def backend(endpoint):
    with open_backend(ModelSettings(url=endpoint.url, model="m", retries=0)) as opened:
        yield opened


@pytest.fixture
def image():
    file = BytesIO()
    Image.new("RGB", (500, 250)).save(file, "PNG")
    return file.getvalue()
