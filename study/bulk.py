"""Changes to many images at once. A few are changed in the request, and more in a job.

The job writes a part of the images in each transaction, so that annotators need not wait for it.
"""

import base64
import json
import zlib
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from django.db import transaction
from django.utils.translation import gettext_lazy as _

from accounts.models import User
from annotation import jobs
from annotation.db.chunks import chunks_of
from annotation.db.pacing import in_short_transactions
from annotation.images import batches, flags, rights
from annotation.images.languages import set_language
from annotation.jobs.arguments import Arguments
from annotation.messages import translated
from annotation.models import Batch, Job, Project
from annotation.stages import screening
from study import balance, checks, pilots, practice, rounds
from study.models import Practice, Round
from study.plan import change_plan
from twinread.errors import InputError, Message

MAX_IMAGES_IN_REQUEST = 100
MAX_IMAGES_SEARCHED = 500


class Change(NamedTuple):
    """One call's inputs. An action may add to `values`, for its next call and its summary."""

    project: Project
    ids: Sequence[int]
    values: dict[str, Any]
    by: User | None


class Action(NamedTuple):
    title: Message
    apply: Callable[[Change], int]
    """Changes some images and returns how many. It may raise `InputError` if none qualifies."""
    summary: Callable[[int, dict[str, Any]], Message]
    in_parts: bool = True
    """If false, it gets all of the images at once, and keeps its own transaction short."""


class BulkArguments(Arguments, frozen=True):
    action: str
    packed_ids: str
    values: dict[str, Any] = {}
    changed: int = 0
    """How many images have been changed so far."""


def apply_action(
    project: Project, name: str, ids: Sequence[int], by: User | None, **values: Any
) -> Message | Job:
    """Apply an action to sorted image ids. Return its summary, or the job that will apply it."""
    action = ACTIONS[name]
    if len(ids) <= MAX_IMAGES_IN_REQUEST:
        with transaction.atomic():
            changed = action.apply(Change(project, _existing(project, ids), values, by))
        return action.summary(changed, values)
    return _start_job(project, name, ids, by, values)


def apply_to_project(project: Project, name: str, by: User | None, **values: Any) -> Message | Job:
    """Apply an action that chooses its own images from all of the project's."""
    if not project.items.all()[MAX_IMAGES_SEARCHED:].exists():
        return apply_action(project, name, [], by, **values)
    return _start_job(project, name, [], by, values)


def change_turn(batch: Batch, turn: Batch.Turn, by: User | None = None) -> Message | Job:
    """Put a batch first or in order, or pause it."""
    batches.save_turn(batch, turn)
    ids = list(batch.items.order_by("pk").values_list("pk", flat=True))
    return apply_action(batch.project, "turn", ids, by, batch_id=batch.pk)


def stop_round(round: Round, by: User | None = None) -> Message | Job:
    ids = rounds.unfinished_items(round)
    return apply_action(round.project, "stop-round", ids, by, number=round.number)


@transaction.atomic
def remove_practice_set(
    project: Project, use: Practice.Use, ids: Sequence[int], by: User | None = None
) -> Message | Job:
    """Stop using these images for practice, and switch that use off if no others have it."""
    project.lock()
    used = Practice.objects.filter(item__project=project, use=use).values_list("item", flat=True)
    if set(used) <= set(ids):
        change_plan(project, **{"pass_mark" if use == Practice.Use.ENTRY else "practice_every": 0})
    return apply_action(project, "remove-practice", ids, by, use=use.value)


def latest_job_id(project: Project, name: str) -> int:
    """Return the id of the last job that was started for an action, or 0."""
    started = project.jobs.filter(type=BULK_ACTION.name, arguments__action=name)
    return started.values_list("pk", flat=True).first() or 0


def _start_job(
    project: Project, name: str, ids: Sequence[int], by: User | None, values: dict[str, Any]
) -> Job:
    arguments = BulkArguments(action=name, packed_ids=pack_ids(ids), values=values)
    job = jobs.new_job(project, BULK_ACTION, arguments, translated(ACTIONS[name].title), by)
    jobs.send(job)
    return job


def _work(job: Job, arguments: BulkArguments, progress: jobs.Progress) -> jobs.Report:
    action, ids = ACTIONS[arguments.action], unpack_ids(arguments.packed_ids)
    values, changed = dict(arguments.values), arguments.changed
    refusal: InputError | None = None
    total = len(ids) or 1  # An action on the whole project is one step.
    progress.report(done := job.done, total)

    def apply(part: Sequence[int]) -> None:
        nonlocal changed, done, refusal
        change = Change(job.project, _existing(job.project, part), values, job.author)
        try:
            changed += action.apply(change)
        except InputError as error:
            refusal = error
        # The progress is saved with the change, so that a restarted job applies no part twice.
        progress.report(done := done + (len(part) or 1), total)
        saved = arguments.model_copy(update={"values": values, "changed": changed})
        progress.row.update(arguments=saved.to_stored())

    if action.in_parts and ids:
        in_short_transactions(ids[done:], apply)
    elif done < total:
        apply(ids)
    if refusal and not changed:
        raise refusal
    return jobs.Report(action.summary(changed, values))


def _existing(project: Project, ids: Sequence[int]) -> list[int]:
    """Return the ids without those of images that have been erased."""
    items = project.items.order_by("pk").values_list("pk", flat=True)
    return [pk for chunk in chunks_of(ids) for pk in items.filter(pk__in=chunk)]


def pack_ids(ids: Sequence[int]) -> str:
    """Return sorted ids as a short text. The gaps between them compress well."""
    gaps = [later - earlier for earlier, later in pairwise([0, *ids])]
    return base64.b64encode(zlib.compress(json.dumps(gaps).encode())).decode()


def unpack_ids(packed: str) -> list[int]:
    return list(accumulate(json.loads(zlib.decompress(base64.b64decode(packed)))))


def _start_pilot(change: Change) -> int:
    pilot = pilots.start(change.project, change.ids, size=change.values["size"], by=change.by)
    change.values["number"] = pilot.number
    return pilot.subjects.count()


def _start_round(change: Change) -> int:
    if number := change.values.get("number"):
        return rounds.extend(change.project.rounds.get(number=number), change.ids, by=change.by)
    started = rounds.start(change.project, change.ids, by=change.by)
    change.values["number"] = started.number
    return started.images


def _stop_round(change: Change) -> int:
    return rounds.stop(change.project.rounds.get(number=change.values["number"]), change.ids)


def _put_in_batch(change: Change) -> int:
    batches.put_in_batch(change.project, change.ids, change.values["batch"])
    return len(change.ids)


def _follow_turn(change: Change) -> int:
    return batches.follow_turn(change.project.batches.get(pk=change.values["batch_id"]), change.ids)


def _save_selection(change: Change) -> int:
    saved = balance.save_selection(change.project, change.values["called"], change.ids)
    change.values["called"] = saved.name
    return len(change.ids)


def _draw_sample(change: Change) -> int:
    saved = balance.draw_sample(change.project, change.values["called"], change.values["seed"])
    change.values["called"] = saved.name
    return saved.items.count()


def _describe_saved(count: int, values: dict[str, Any]) -> Message:
    return Message("“%(name)s” is saved. The Releases page offers it.", name=values["called"])


def _add_practice(change: Change) -> int:
    use, size = Practice.Use(change.values["use"]), change.values["size"]
    return practice.add(change.project, change.ids, use, size=size)


def _set_rights(change: Change) -> int:
    rights.set_rights(change.ids, **change.values)
    return len(change.ids)


def _set_excluded(change: Change, excluded: bool) -> int:
    assert change.by  # Only pages offer it.
    return flags.set_excluded(change.ids, excluded, change.by)


def _count_changed(count: int, values: dict[str, Any]) -> Message:
    return Message("Images changed: %(count)s.", count=count)


ACTIONS = {
    "keep": Action(
        Message("Keep without screening"),
        lambda change: screening.keep(change.ids, by=change.by),
        lambda count, values: Message("Images kept: %(count)s.", count=count),
    ),
    "exclude": Action(
        Message("Exclude"),
        lambda change: _set_excluded(change, True),
        lambda count, values: Message("Images excluded: %(count)s.", count=count),
    ),
    "return": Action(
        Message("Return to the project"),
        lambda change: _set_excluded(change, False),
        lambda count, values: Message("Images returned: %(count)s.", count=count),
    ),
    "remove-practice": Action(
        Message("Remove a practice set"),
        lambda change: practice.remove(change.project, change.ids, change.values["use"]),
        lambda count, values: Message("Practice images removed: %(count)s.", count=count),
    ),
    "pilot": Action(
        Message("Pilot"),
        _start_pilot,
        lambda count, values: Message(
            "Pilot %(number)s has started. Annotators find it on their home page.",
            number=values["number"],
        ),
        in_parts=False,
    ),
    "round": Action(
        Message("Fresh round"),
        _start_round,
        lambda count, values: Message(
            "Round %(round)s has started. Images: %(images)s.", round=values["number"], images=count
        ),
    ),
    "stop-round": Action(
        Message("Stop a round"),
        _stop_round,
        lambda count, values: Message("Round %(round)s is stopped.", round=values["number"]),
    ),
    "language": Action(
        Message("Language"),
        lambda change: set_language(change.project, change.ids, change.values["tag"], by=change.by),
        _count_changed,
    ),
    "batch": Action(
        Message("Batch"),
        _put_in_batch,
        lambda count, values: Message("Images moved: %(count)s.", count=count),
    ),
    "turn": Action(Message("Turn in the queue"), _follow_turn, _count_changed),
    "save": Action(Message("Selection"), _save_selection, _describe_saved, in_parts=False),
    "sample": Action(Message("Draw a sample"), _draw_sample, _describe_saved, in_parts=False),
    "spot": Action(
        Message("Spot checks"),
        lambda change: checks.draw_spot_checks(change.project, change.values["size"], by=change.by),
        lambda count, values: Message(
            "Images drawn: %(count)s. Adjudicators find them on their home page.", count=count
        ),
        in_parts=False,
    ),
    "practice": Action(
        Message("Practice"),
        _add_practice,
        lambda count, values: Message(
            "Practice images added: %(count)s. Switch them on under Study, Quality.", count=count
        ),
        in_parts=False,
    ),
    "back": Action(
        Message("Back to adjudication"),
        lambda change: checks.send_back(
            change.project, change.ids, change.values["note"], by=change.by
        ),
        lambda count, values: Message("Images sent back: %(count)s.", count=count),
    ),
    "rights": Action(Message("Rights"), _set_rights, _count_changed),
}
BULK_ACTION = jobs.JobType("bulk_action", _("Act on many images"), BulkArguments, _work)
