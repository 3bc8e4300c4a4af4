"""Saving imported answers. `annotation.queue.reservations` explains the steps."""

import gc
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial

from django.db import IntegrityError, transaction
from django.db.models import QuerySet

from accounts.models import User
from accounts.users import clean_name, ensure_user, user_named
from adjudication.annotate import advance
from adjudication.comparisons import prepare_to_compare
from annotation import jobs
from annotation.db import insert, insert_values
from annotation.db.chunks import id_list
from annotation.db.pacing import split_by_weight, write_batches
from annotation.models import Answer, Assignment, Project, Seat, Subject
from annotation.projects.recruiting import named_themselves
from annotation.projects.taxonomies import change_taxonomy
from annotation.queue import reservations
from annotation.queue.leases import held, lapse
from annotation.queue.seats import LockedSubject, lock_all
from annotation.stages.annotate import Annotate
from imports.answer_rows import ImageRows, Row, Rows, weight_of
from imports.answer_seats import choose_seats
from twinread.errors import InputError, Message, Problem
from twinread.formats.answers import FoundLabels
from twinread.text import fold, fold_name


def check_rows(project: Project, rows: Rows, problems: list[Problem]) -> int:
    """Add the rows' problems to `problems`, and count the new answers. This writes nothing."""
    problems += _name_problems(project, rows)
    count = 0
    for batch in split_by_weight(rows.by_image(), weight_of):
        count += len(choose_seats(project, dict(batch), problems))
        if len(problems) > jobs.MAX_PROBLEMS:
            break
    return count


def save_rows(
    project: Project,
    rows: Rows,
    labels: FoundLabels,
    problems: list[Problem],
    progress: jobs.Progress,
) -> int:
    """Save all rows and new labels, and return the number of new answers.

    If there are `problems` or it finds any, it saves nothing and raises `InputError`. A problem
    that arises after the commit, such as an image that is erased meanwhile, is raised at the end.
    """
    is_committed = reservations.is_committed(progress)
    if not is_committed and (problems or _name_problems(project, rows)):
        check_rows(project, rows, problems)
        raise InputError(*problems)
    with reservations.exclusive(project, progress), _rare_garbage_collection():
        if not is_committed:
            _reserve(project, rows, progress)
        with transaction.atomic():
            reservations.commit(progress)
            user_ids = {name: _ensure_account(name).pk for name in sorted(rows.counts, key=fold)}
            if labels.missing_from(project.taxonomy):
                change_taxonomy(project, partial(labels.added_to, kind=project.kind))
        added, save = 0, partial(_save_batch, project, user_ids, problems)
        prepare_to_compare(project)
        for count in write_batches(rows.by_image(), save, weight=weight_of, reserved=True):
            progress.report(added := added + count, rows.counts.total())
    if problems:
        raise InputError(*problems)
    return added


@contextmanager
def _rare_garbage_collection() -> Iterator[None]:
    """Raise the collector's threshold above a batch's objects, which are freed without it."""
    usual = gc.get_threshold()
    gc.set_threshold(max(usual[0], 500_000))
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def _reserve(project: Project, rows: Rows, progress: jobs.Progress) -> None:
    """Reserve the rows' images. Raises `InputError` if any row has no seat."""
    problems: list[Problem] = []

    def reserve(images: list[ImageRows]) -> dict[int, list[Row]]:
        reservations.reserve(_subjects_of(batch := dict(images)), progress)
        _end_own_leases(batch)
        return batch

    for batch in write_batches(rows.by_image(), reserve, weight=weight_of, reserved=True):
        choose_seats(project, batch, problems)
        progress.report(0, rows.counts.total())
        if len(problems) > jobs.MAX_PROBLEMS:
            break
    if problems:
        raise InputError(*problems)


def _end_own_leases(batch: dict[int, list[Row]]) -> None:
    """Free the seats that the rows' own annotators hold, so that none submits another answer."""
    leases = held().filter(subject__in=_subjects_of(batch))
    for pk, item_id, name in leases.values_list("pk", "subject__item", "holder__folded_name"):
        if any(fold_name(row.annotator) == name for row in batch[item_id]):
            lapse(leases.filter(pk=pk))


def _save_batch(
    project: Project,
    user_ids: Mapping[str, int],
    problems: list[Problem],
    images: list[ImageRows],
) -> int:
    locked_subjects = lock_all(_subjects_of(batch := dict(images)))
    new_rows = choose_seats(project, batch, problems)
    _save_answers(project, locked_subjects, new_rows, user_ids)
    reservations.unreserve([locked.subject.pk for locked in locked_subjects])
    return len(new_rows)


def _subjects_of(item_ids: Iterable[int]) -> QuerySet[Subject]:
    return Subject.objects.filter(item__in=id_list(item_ids), round=1)


def _name_problems(project: Project, rows: Rows) -> list[Problem]:
    problems: list[Problem] = []
    for name, where in rows.first_locations.items():
        try:
            clean_name(name)
            outsider = User.objects.named(name).exclude(memberships__project=project).first()
            if outsider and named_themselves(outsider):
                raise InputError(
                    Message(
                        "Somebody outside this project has signed up as “%(name)s”. Rename the "
                        "annotator, or add that person first.",
                        name=name,
                    )
                )
        except InputError as error:
            problems += error.at(where).problems
    return problems


def _ensure_account(name: str) -> User:
    """Get or create an account. Call it in the order of names, so that imports cannot deadlock."""
    try:
        return ensure_user(name)
    except IntegrityError:  # Another project's import has just made it.
        return user_named(name)


def _save_answers(
    project: Project,
    locked_subjects: list[LockedSubject],
    rows: Mapping[int, Row],
    user_ids: Mapping[str, int],
) -> None:
    """Save each row on the seat with its id, and compare the images that now have two answers."""
    changed = [locked for locked in locked_subjects if any(s.pk in rows for s in locked.seats)]
    seats = [seat for locked in changed for seat in locked.seats if seat.pk in rows]
    for seat in seats:
        seat.holder_id = user_ids[rows[seat.pk].annotator]
    assignment_ids = insert_values(
        Assignment,
        [{"subject_id": seat.subject_id, "holder_id": seat.holder_id} for seat in seats],
        {"project_id": project.pk, "stage": Annotate.name, "state": Assignment.State.ANSWERED},
        unique=Assignment.KEY,
        update=("state", "expires_at"),
    )
    answers = insert(
        Answer(
            assignment_id=assignment_id,
            body=rows[seat.pk].body,
            guideline_version=project.guideline_version,
            imported=True,
        )
        for assignment_id, seat in zip(assignment_ids, seats, strict=True)
    )
    for answer, seat in zip(answers, seats, strict=True):
        # Assigning it would also link the answer to the seat, a cycle for the garbage collector.
        seat.answer_id = answer.pk
        Seat.answer.field.set_cached_value(seat, answer)
    for locked in changed:
        for seat in locked.seats:
            locked.update_offer(seat)
    insert(
        [seat for locked in changed for seat in locked.seats],
        unique=("id",),
        update=("holder", "answer", "on_offer", "other_holders"),
    )
    advance(project, changed)
