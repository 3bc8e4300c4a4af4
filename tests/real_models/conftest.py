"""A real vision-language model, small enough for two cores. `make test-models` runs these tests."""

import json
import os
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest
from huggingface_hub import constants, snapshot_download

from tests.support import services

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"

# Torch's threads otherwise spin while they wait, which on a busy machine starves the working one.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
# The hub's client reads this as it is imported, which here is long before a training starts.
constants.HF_HUB_DISABLE_TELEMETRY = True


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory):
    """Return the model's folder, set to see an image as one tile, which is much faster."""
    files = snapshot_download(MODEL, allow_patterns=["*.json", "*.txt", "*.safetensors"])
    folder = tmp_path_factory.mktemp("smolvlm")
    for file in Path(files).iterdir():
        if file.name == "preprocessor_config.json":
            config = json.loads(file.read_text()) | {"do_image_splitting": False}
            (folder / file.name).write_text(json.dumps(config))
        else:
            (folder / file.name).symlink_to(file)
    return str(folder)


@pytest.fixture(scope="session")
def model_url(model_folder, tmp_path_factory):
    """Yield the address of `transformers serve`. The id of its model is `model_folder`."""
    port = services.free_port()
    program = Path(sys.executable).with_name("transformers")
    options = ["--host", "127.0.0.1", "--port", port, "--device", "cpu", "--dtype", "float32"]
    log = tmp_path_factory.mktemp("server") / "log"
    with (
        log.open("w") as file,
        services.running(
            [program, "serve", model_folder, *options], stdout=file, stderr=subprocess.STDOUT
        ) as server,
    ):

        def is_ready():
            assert server.poll() is None, log.read_text()
            health = f"http://127.0.0.1:{port}/health"
            return services.is_listening(port) and httpx2.get(health, timeout=60).is_success

        services.wait_for(is_ready, seconds=600)
        yield f"http://127.0.0.1:{port}/v1"


@pytest.fixture(scope="session")
def simple_prompt():
    """Return a drafting prompt that so small a model can follow."""
    return "Target: {text} at {box}.\nWrite one question about the sign in this image."


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    from tests.real_models.tiny import save_smolvlm

    save_smolvlm(folder := tmp_path_factory.mktemp("tiny"))
    return str(folder)


@pytest.fixture
def tiny_qwen(tmp_path, monkeypatch):
    from tests.real_models.tiny import save_qwen

    processor = save_qwen(folder := tmp_path / "qwen")
    monkeypatch.setattr("transformers.AutoProcessor.from_pretrained", lambda *_, **__: processor)
    return str(folder)
