"""What a model run asks: each image's text first, if it has a reader, and then every case."""

import hashlib
import json
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from annotation.db.chunks import chunks_of
from annotation.images.visibility import Audience, hidden_keys
from annotation.models import Image, Item
from evaluation.benchmarks import benchmark_of, images_of
from evaluation.models import Call, Prediction, Run, Transcription
from evaluation.scores import storable
from exports.models import Release
from inference.models import VisionModel
from twinread import strategies
from twinread.strategies import Case, Strategy

BATCH = 500
_BEARING = ("max_tokens", "max_side", "box_convention")
_CARRIED = ("reply", "reasoning", "seconds", "input_tokens", "output_tokens", "cut_off")


@dataclass(frozen=True)
class Step:
    """The calls that a run makes to one model."""

    run: Run
    model: VisionModel
    table: type[Prediction] | type[Transcription]
    cases: Mapping[str, Case]
    images: Mapping[str, Image]
    parse: Callable[[Case, str], object]
    audience: Audience
    """The same for every step of a run, since a reader's text goes on to the model."""

    @property
    def rows(self) -> QuerySet[Any]:
        return self.table.objects.filter(run=self.run)

    def allowed(self, cases: Collection[Case] | None = None) -> list[Case]:
        """Return those of these cases, or of all, whose images the model may be sent now."""
        items = Item.objects.filter(project=self.run.release.project_id)
        if cases is None:
            cases = self.cases.values()
        else:
            items = items.filter(key__in={case.item_id for case in cases})
        hidden = hidden_keys(items, self.audience)
        return [case for case in cases if case.item_id not in hidden]


def describe(
    release: Release, strategy: Strategy, model: VisionModel, reader: VisionModel | None
) -> dict[str, Any]:
    """Return a `Run`'s fields. Researchers read them, so addresses and folders are only hashed."""

    def shown(model: VisionModel) -> dict[str, Any]:
        bearing = {name: getattr(model.settings, name) for name in _BEARING}
        return {"name": model.name, "model": model.public_id, **bearing}

    settings = shown(model) | {"strategy": strategy.name, "reader": reader and shown(reader)}
    prompts = {} if model.settings.is_ocr else strategy.templates_for(benchmark_of(release))
    return {
        "vision_model": model,
        "reader": reader,
        "model_id": model.public_id,
        "strategy": f"{strategy.name} ({reader})" if reader else strategy.name,
        "prompts": prompts,
        "settings": settings,
        "setup": _setup(settings, prompts, model, reader),
    }


def is_unchanged(run: Run, model: VisionModel, reader: VisionModel | None) -> bool:
    """Return whether the models would be asked today as they were in `run`, renamed or not."""
    fields = describe(run.release, strategy_of(run), model, reader)
    settings = fields["settings"] | {"name": run.settings["name"]}
    if reader:
        settings["reader"] |= {"name": run.settings["reader"]["name"]}
    return _setup(settings, fields["prompts"], model, reader) == run.setup


def audience_of(model: VisionModel, reader: VisionModel | None) -> Audience:
    return reader.audience if reader and reader.settings.url else model.audience


def strategy_of(run: Run) -> Strategy:
    return strategies.STRATEGIES[run.settings["strategy"]]


def steps_of(run: Run, model: VisionModel, reader: VisionModel | None) -> Iterator[Step]:
    """Take the next only when the one before it is done, since it is built on those replies."""
    benchmark, images, strategy = (
        benchmark_of(run.release),
        images_of(run.release),
        strategy_of(run),
    )
    hashes = {item_id: image.sha256 for item_id, image in images.items()}
    texts: dict[str, Any] | None = None
    audience = audience_of(model, reader)
    if reader:
        readings = strategies.transcription_cases(benchmark, reader.settings, hashes)
        yield Step(run, reader, Transcription, {c.id: c for c in readings}, images, _text, audience)
        done = run.transcriptions.filter(state=Call.State.DONE)
        texts = dict(done.values_list("case_id", "answer"))
    elif strategy.needs_text:
        texts = strategies.oracle_texts(benchmark)

    def answer(case: Case, reply: str) -> object:
        return storable(strategy.prediction(case, reply).answer)

    cases = strategy.cases(benchmark, model.settings, hashes, texts)
    yield Step(run, model, Prediction, {case.id: case for case in cases}, images, answer, audience)


def plan(step: Step) -> None:
    """Give each case a row: done if this project has had that very reply, and otherwise waiting.

    Calls that failed wait again behind the rest, so that they cannot hold those up for ever.
    A case whose image the model may not be sent has no row.
    """
    allowed = {case.id: case for case in step.allowed()}
    held, unwanted = {}, []
    for id_, fingerprint, state in step.rows.values_list("case_id", "fingerprint", "state"):
        if id_ in allowed:
            held[id_] = state if allowed[id_].fingerprint == fingerprint else ""
        else:
            unwanted.append(id_)
    for chunk in chunks_of(unwanted):
        step.rows.filter(case_id__in=chunk).delete()
    wanted = [case for case in allowed.values() if held.get(case.id) != Call.State.DONE]
    wanted.sort(key=lambda case: held.get(case.id) == Call.State.FAILED)
    remaining = iter(wanted)
    while batch := list(islice(remaining, BATCH)):
        known = _known_replies(step, batch)
        new = [c for c in batch if c.fingerprint in known or held.get(c.id) != Call.State.WAITING]
        with transaction.atomic():
            step.rows.filter(case_id__in=[case.id for case in new]).delete()
            step.rows.bulk_create([_row(step, case, known.get(case.fingerprint)) for case in new])


def _setup(
    settings: dict[str, Any], prompts: object, model: VisionModel, reader: VisionModel | None
) -> str:
    """Hash all that bears on a reply. Stored runs are found by this, so it must not change."""
    places = [(each.settings.url, each.settings.model) for each in (model, reader) if each]
    return hashlib.sha256(json.dumps([settings, places, prompts]).encode()).hexdigest()


def _known_replies(step: Step, cases: list[Case]) -> dict[str, dict[str, Any]]:
    replies = step.table.objects.filter(
        run__release__project=step.run.release.project_id,
        fingerprint__in=[case.fingerprint for case in cases],
        state=Call.State.DONE,
    )
    return {reply["fingerprint"]: dict(reply) for reply in replies.values("fingerprint", *_CARRIED)}


def _row(step: Step, case: Case, known: dict[str, Any] | None) -> Call:
    if known is None:
        fields: dict[str, Any] = {"state": Call.State.WAITING, "fingerprint": case.fingerprint}
    else:
        fields = known | {"answer": step.parse(case, known["reply"]), "carried": True}
    return step.table(run=step.run, case_id=case.id, **fields)


def _text(case: Case, reply: str) -> object:
    return storable(strategies.transcription(case, reply))
