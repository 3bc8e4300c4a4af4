"""Telling whether a local model's weights have changed, without reading them."""

import hashlib
import json
from pathlib import Path

_ADAPTER = "adapter_config.json"


def weights_fingerprint(name: str) -> str:
    """Return 64 hex digits that change when the model in a folder, or with a Hub id, changes.

    A folder is identified by its files' names, sizes and times, so a copy of it counts as changed.
    Subfolders, such as a training's checkpoints, are not part of the model.
    """
    facts: list[object]
    if (folder := Path(name)).is_dir():
        files = sorted(f for f in folder.iterdir() if f.is_file() and not f.name.startswith("."))
        facts = [_file_facts(file) for file in files]
        if (adapter := folder / _ADAPTER) in files:
            base = json.loads(adapter.read_bytes())["base_model_name_or_path"]
            facts.append(base != name and weights_fingerprint(base))
    else:
        facts = [_hub_commit(name)]
    return hashlib.sha256(repr(facts).encode()).hexdigest()


def _file_facts(file: Path) -> tuple[str, int, int, int]:
    # `cp -p` and `tar` restore the modification time, but no program can set the change time.
    status = file.stat()
    return file.name, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _hub_commit(name: str) -> str:
    """Return the commit that transformers would load: the newest or, offline, the cached one."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    try:
        file = hf_hub_download(name, "config.json")
    except EntryNotFoundError:
        file = hf_hub_download(name, _ADAPTER)
    return Path(file).parent.name  # The cache keeps each file in snapshots/COMMIT/.
