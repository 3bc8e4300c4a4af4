"""The folder of one training: its record, its checkpoints and, at the end, the model."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from twinread.errors import InputError, Problem

RECORD = "training.json"


class Folder:
    def __init__(self, path: Path) -> None:
        self.path, self.checkpoints = path, path / "checkpoints"

    def last_checkpoint(self) -> Path | None:
        """Return the last complete checkpoint. The trainer writes its state file last."""
        complete = (
            state.parent for state in self.checkpoints.glob("checkpoint-*/trainer_state.json")
        )
        return max(complete, key=lambda path: int(path.name.rpartition("-")[2]), default=None)

    def load_record(self, plan: Mapping[str, object]) -> dict[str, Any]:
        """Return this training's record so far. Raises InputError if the folder has another one."""
        fresh = {"plan": json.loads(json.dumps(plan))}
        if not (file := self.path / RECORD).exists():
            if self.path.exists() and any(self.path.iterdir()):
                raise self._error("It is not empty, and holds no training to resume.")
            return fresh
        try:
            record: dict[str, Any] = json.loads(file.read_bytes())
            changed = [k for k, v in fresh["plan"].items() if record["plan"].get(k) != v]
        except (ValueError, LookupError, TypeError, AttributeError):
            raise self._error(f"Its {RECORD} is damaged.") from None
        if changed and ("steps" in record or self.last_checkpoint()):
            raise self._error(
                f"It holds a training that differs in {', '.join(changed)}. Repeat the settings "
                f"in its {RECORD}, or choose another folder."
            )
        return fresh if changed else record

    def write(self, record: Mapping[str, object]) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        draft = self.path / f"{RECORD}.part"
        draft.write_text(json.dumps(record, indent=1, ensure_ascii=False), encoding="utf-8")
        draft.replace(self.path / RECORD)

    def views(self) -> dict[str, str]:
        """Return the judge's choices so far. A line that a crash cut short matches no image."""
        lines = (line for f in self.path.glob("views-*.txt") for line in f.read_text().splitlines())
        return {key: view for view, _, key in (line.partition(" ") for line in lines)}

    def save_view(self, key: str, view: str, process: int) -> None:
        with (self.path / f"views-{process}.txt").open("a") as file:
            file.write(f"\n{view} {key}")

    def _error(self, cause: str) -> InputError:
        return InputError(Problem(str(self.path), cause))
