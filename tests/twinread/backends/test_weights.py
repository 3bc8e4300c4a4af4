import json
import os
import time

import pytest

from twinread.backends._weights import weights_fingerprint


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "model").mkdir()
    (folder / "config.json").write_text("{}")
    (folder / "model.safetensors").write_bytes(b"1234")
    return folder


def overwrite_keeping_size_and_time(file):
    before = file.stat()
    while file.stat().st_ctime_ns == before.st_ctime_ns:  # The file system's clock is coarse.
        time.sleep(0.001)
        file.write_bytes(b"5678")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    "change",
    [
        lambda folder: overwrite_keeping_size_and_time(folder / "model.safetensors"),
        lambda folder: (folder / "chat_template.jinja").write_text("{{ x }}"),
        lambda folder: (folder / "config.json").unlink(),
    ],
)
def test_it_changes_with_the_files(change, folder):
    before = weights_fingerprint(str(folder))

    change(folder)

    assert weights_fingerprint(str(folder)) != before


def test_it_ignores_reading_checkpoints_and_hidden_files(folder):
    before = weights_fingerprint(str(folder))

    (folder / "model.safetensors").read_bytes()
    (folder / "checkpoints").mkdir()
    (folder / ".DS_Store").touch()

    assert weights_fingerprint(str(folder)) == before


@pytest.mark.parametrize("kind", ["link", "adapter"])
def test_it_follows_weights_that_are_kept_elsewhere(kind, folder, tmp_path):
    (other := tmp_path / "other").mkdir()
    if kind == "link":
        (other / "model.safetensors").symlink_to(folder / "model.safetensors")
    else:
        config = {"base_model_name_or_path": str(folder)}
        (other / "adapter_config.json").write_text(json.dumps(config))
    before = weights_fingerprint(str(other))

    overwrite_keeping_size_and_time(folder / "model.safetensors")

    assert weights_fingerprint(str(other)) != before
