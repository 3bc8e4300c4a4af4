import json
from base64 import b64encode
from importlib.resources import files
from io import BytesIO

import jsonschema
import pytest
from PIL import Image

from tests.support.endpoint import Response, ScriptedEndpoint
from twinread.backends import ModelSettings
from twinread.formats.finished import open_finished
from twinread.images import open_source


@pytest.fixture
def endpoint():
    with ScriptedEndpoint() as scripted:
        yield scripted


@pytest.fixture
def model(endpoint):
    """Return a function that scripts the endpoint and returns a model's settings for it."""

    def model(*steps, **settings):
        endpoint.script(*steps)
        return ModelSettings(url=endpoint.url, model="m", retries=0, **settings)

    return model


@pytest.fixture
def editor(model):
    """Return a function that makes an editing model, which applies `change` to its image."""

    def editor(change, **settings):
        def step(request):
            file = BytesIO()
            change(Image.open(BytesIO(request.body["image"]))).save(file, "PNG", compress_level=0)
            return Response({"data": [{"b64_json": b64encode(file.getvalue()).decode()}]})

        return model(step, **settings)

    return editor


@pytest.fixture
def released():
    """Return a function that validates and imports a folder, and returns its benchmark.json."""
    schema = json.loads((files("twinread.formats") / "release.schema.json").read_bytes())

    def released(folder):
        release = json.loads((folder / "benchmark.json").read_bytes())
        jsonschema.Draft202012Validator(schema).validate(release)
        with open_finished(folder) as finished:
            assert not finished.problems
            assert all(r.picture.read and "synthesis" in r.origin for r in finished.records)
        with open_source(folder) as source:
            listed = [(entry.name, entry.language, entry.licence) for entry in source.entries]
        assert listed == [
            (i["image"], i["language"], i.get("licence", "")) for i in release["items"]
        ]
        assert release["synthetic"] is True
        assert {item["decided_by"] for item in release["items"]} == {"generator"}
        return release

    return released
