"""The steps of a model run: transcribing each image, if it has a reader, then asking every case."""

import hashlib
import json
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from annotation.db.chunks import chunks_of
from annotation.images.visibility import Audience, hidden_keys
from annotation.models import Image, Item
from evaluation.benchmarks import benchmark_of, benchmark_without_items, images_of
from evaluation.models import Call, Prediction, Run, Transcription
from evaluation.scores import storable
from exports.models import Release
from inference.models import VisionModel
from twinread import strategies
from twinread.backends import BoxConvention, open_backend
from twinread.strategies import Case, Strategy

BATCH = 500
_RELEVANT_SETTINGS = ("max_tokens", "max_side", "box_convention")
_OPTIONAL_SETTINGS = ("max_pixels", "temperature", "extra_body")
_COPIED_FIELDS = ("reply", "reasoning", "seconds", "input_tokens", "output_tokens", "device")


@dataclass(frozen=True)
class Step:
    """The calls that a run makes to one model."""

    run: Run
    model: VisionModel
    row_model: type[Prediction] | type[Transcription]
    cases: Mapping[str, Case]
    images: Mapping[str, Image]
    parse: Callable[[Case, str], object]
    audience: Audience
    """The same for every step of a run, since a reader's text goes on to the model."""

    @property
    def rows(self) -> QuerySet[Any]:
        return self.row_model.objects.filter(run=self.run)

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

    def public_settings(model: VisionModel) -> dict[str, Any]:
        settings = model.settings
        relevant = {name: getattr(settings, name) for name in _RELEVANT_SETTINGS}
        # The others appear only where they apply, so that earlier runs keep their `setup`.
        relevant |= {
            name: value for name in _OPTIONAL_SETTINGS if (value := getattr(settings, name))
        }
        if BoxConvention(settings.box_convention).is_pixels and not settings.is_ocr:
            relevant["max_pixels"] = settings.max_pixels
        return {"name": model.name, "model": model.public_id, **relevant}

    settings = public_settings(model) | {
        "strategy": strategy.name,
        "reader": reader and public_settings(reader),
    }
    prompts = (
        {} if model.settings.is_ocr else strategy.templates_for(benchmark_without_items(release))
    )
    return {
        "vision_model": model,
        "reader": reader,
        "model_id": model.public_id,
        "strategy": f"{strategy.name} ({reader})" if reader else strategy.name,
        "prompts": prompts,
        "settings": settings,
        "setup": _hash_setup(settings, prompts, model, reader),
    }


def is_unchanged(run: Run, model: VisionModel, reader: VisionModel | None) -> bool:
    """Return whether the models would be asked today as they were in `run`, renamed or not."""
    fields = describe(run.release, get_strategy(run), model, reader)
    settings = fields["settings"] | {"name": run.settings["name"]}
    if reader:
        settings["reader"] |= {"name": run.settings["reader"]["name"]}
    return _hash_setup(settings, fields["prompts"], model, reader) == run.setup


def with_weights(model: VisionModel, reader: VisionModel | None) -> dict[str, VisionModel]:
    """Return the local transformers models among these, by their role in a run."""
    roles = {"model": model, "reader": reader}
    return {r: m for r, m in roles.items() if m and not m.settings.url and not m.settings.is_ocr}


def read_weights(model: VisionModel, reader: VisionModel | None) -> dict[str, str]:
    """Return `Run.weights` as this machine sees them. Raises ModelUnavailableError."""
    weights = {}
    for role, local in with_weights(model, reader).items():
        with open_backend(local.settings) as backend:
            weights[role] = backend.fingerprint
    return weights


def audience_of(model: VisionModel, reader: VisionModel | None) -> Audience:
    return reader.audience if reader and reader.settings.url else model.audience


def get_strategy(run: Run) -> Strategy:
    return strategies.STRATEGIES[run.settings["strategy"]]


def iter_steps(run: Run, model: VisionModel, reader: VisionModel | None) -> Iterator[Step]:
    """Yield a run's steps. Finish each before taking the next, which is built from its replies."""
    benchmark, images, strategy = (
        benchmark_of(run.release),
        images_of(run.release),
        get_strategy(run),
    )
    strategies.choose_strategy(benchmark, model.settings, strategy.name)  # Raises unless it fits.
    hashes = {item_id: image.sha256 for item_id, image in images.items()}
    texts: dict[str, Any] | None = None
    audience = audience_of(model, reader)
    if reader:
        weights = run.weights.get("reader", "")
        readings = strategies.transcription_cases(benchmark, reader.settings, hashes, weights)
        yield Step(run, reader, Transcription, {c.id: c for c in readings}, images, _text, audience)
        done = run.transcriptions.filter(state=Call.State.DONE)
        texts = dict(done.values_list("case_id", "answer"))
    elif strategy.needs_text:
        texts = strategies.oracle_texts(benchmark)

    def answer(case: Case, reply: str) -> object:
        return storable(strategy.prediction(case, reply).answer)

    cases = strategy.cases(benchmark, model.settings, hashes, texts, run.weights.get("model", ""))
    yield Step(run, model, Prediction, {case.id: case for case in cases}, images, answer, audience)


def plan(step: Step) -> None:
    """Create a row for each case: done if the project has a reply to the same input, else waiting.

    Failed calls go to the back, so that they cannot block the rest, and keep their error until
    they succeed. A case whose image the model may not be sent has no row.
    """
    allowed = {case.id: case for case in step.allowed()}
    states, errors, unwanted = {}, {}, []
    rows = step.rows.values_list("case_id", "fingerprint", "state", "error")
    for id_, fingerprint, state, error in rows:
        if id_ not in allowed:
            unwanted.append(id_)
        elif allowed[id_].fingerprint == fingerprint:
            states[id_], errors[id_] = state, error
    for chunk in chunks_of(unwanted):
        step.rows.filter(case_id__in=chunk).delete()
    wanted = [case for case in allowed.values() if states.get(case.id) != Call.State.DONE]
    wanted.sort(key=lambda case: states.get(case.id) == Call.State.FAILED)
    remaining, lower_limits = iter(wanted), _find_lower_limits(step)
    while batch := list(islice(remaining, BATCH)):
        known = _known_replies(step, batch, lower_limits)
        new = [c for c in batch if c.id in known or states.get(c.id) != Call.State.WAITING]
        with transaction.atomic():
            step.rows.filter(case_id__in=[case.id for case in new]).delete()
            step.rows.bulk_create([_row(step, c, known.get(c.id), errors.get(c.id)) for c in new])


def _hash_setup(
    settings: dict[str, Any], prompts: object, model: VisionModel, reader: VisionModel | None
) -> str:
    """Hash everything that affects a reply. Stored runs are found by this, so never change it."""
    addresses = [(used.settings.url, used.settings.model) for used in (model, reader) if used]
    return hashlib.sha256(json.dumps([settings, addresses, prompts]).encode()).hexdigest()


def _reusable_replies(step: Step) -> QuerySet[Any]:
    rows = step.row_model.objects.filter(run__release__project=step.run.release.project_id)
    return (step.rows if step.run.fresh else rows).filter(state=Call.State.DONE)


def _replies_of_incomplete_runs(step: Step) -> QuerySet[Any]:
    return _reusable_replies(step).filter(Q(run=step.run) | Q(run__failed__gt=0))


def _find_lower_limits(step: Step) -> list[int]:
    """Return the lower token limits of incomplete runs.

    Raising the limit is how cut-off replies are retried, so the complete ones are not asked again.
    """
    lower = _replies_of_incomplete_runs(step).filter(max_tokens__lt=step.model.settings.max_tokens)
    return sorted(lower.values_list("max_tokens", flat=True).distinct())


def _known_replies(step: Step, cases: list[Case], lower_limits: list[int]) -> dict[str, Any]:
    """Return the newest stored reply to each case that has one, by the case's id."""
    sources = [(_replies_of_incomplete_runs(step), limit) for limit in lower_limits]
    known: dict[str, Any] = {}
    for rows, limit in (*sources, (_reusable_replies(step), cases[0].max_tokens)):
        wanted = {case.id: case.fingerprint_with_limit(limit) for case in cases}
        rows = rows.filter(fingerprint__in=wanted.values()).order_by("pk")
        found = {row.pop("fingerprint"): row for row in rows.values("fingerprint", *_COPIED_FIELDS)}
        known |= {id_: found[key] for id_, key in wanted.items() if key in found}
    return known


def _row(step: Step, case: Case, known: dict[str, Any] | None, error: object) -> Call:
    if known is None:
        fields: dict[str, Any] = {"state": Call.State.WAITING, "error": error}
    else:
        fields = known | {"answer": step.parse(case, known["reply"]), "carried": True}
    fields |= {"fingerprint": case.fingerprint, "max_tokens": case.max_tokens}
    return step.row_model(run=step.run, case_id=case.id, **fields)


def _text(case: Case, reply: str) -> object:
    return storable(strategies.transcription(case, reply))
