"""Each statement that is built once does what the ORM would have done."""

from datetime import timedelta

import pytest
from django.db import connection
from django.forms.models import model_to_dict
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from annotation.db import Change, compiled, compiled_change, cursors, insert, save
from annotation.models import Answer, Assignment, Item
from tests.support.factories import make_project, member, take

TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"))
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | TEXT,
    lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner),
    max_leaves=5,
)


@pytest.fixture
def assignment():
    return take(member(make_project(images=3), "a1"))


def test_a_query_is_described_once_for_each_shape(assignment):
    described = []

    @compiled
    def names(after, *, backwards):
        described.append(backwards)
        items = Item.objects.filter(name__gt=after).order_by("-name" if backwards else "name")
        return items.values_list("name", flat=True)

    assert names("1.png", backwards=False) == ["2.png", "3.png"]
    assert names("2.png", backwards=False) == ["3.png"]
    assert names("1.png", backwards=True) == ["3.png", "2.png"]
    assert names("%s' OR 1 --", backwards=True) == ["3.png", "2.png", "1.png"]
    assert described == [False, True]


def test_any_list_and_any_number_give_what_the_orm_gives(assignment):
    @compiled
    def rows(ids):
        return Item.objects.filter(pk__in=ids).order_by("pk").values_list("created_at", "excluded")

    @compiled
    def one(pk):
        return Item.objects.filter(pk=pk)

    ids = list(Item.objects.values_list("pk", flat=True))
    for some in ([], ids[:1], ids[1:2], ids):
        assert rows(some) == list(rows.describe(some))
    assert one(10**30) == one(-(10**30)) == []


def test_related_rows_come_along_with_their_types(assignment, django_assert_num_queries):
    @compiled
    def expiring(before):
        held = Assignment.objects.filter(expires_at__lte=before)
        return held.select_related("subject__item__batch")

    Assignment.objects.update(draft={"pairs": []})
    assert expiring(assignment.expires_at - timedelta(microseconds=1)) == []
    with django_assert_num_queries(1):
        [found] = expiring(assignment.expires_at)
        assert found.item.batch is None
    assert model_to_dict(found) == model_to_dict(Assignment.objects.get())


def test_a_query_cannot_branch_on_a_positional_argument():
    @compiled
    def named(name):
        return Item.objects.filter(name=name) if name else Item.objects.all()

    with pytest.raises(TypeError, match="Make it a keyword argument"):
        named("1.png")


def test_a_change_counts_its_rows(assignment):
    @compiled_change
    def extend(pk, until):
        return Change(Assignment.objects.filter(pk=pk), {"expires_at": until})

    until = timezone.now()

    assert (extend(assignment.pk + 1, until), extend(assignment.pk, until)) == (0, 1)
    assert Assignment.objects.get().expires_at == until


@settings(max_examples=25, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(JSON, TEXT, st.none() | st.floats(0, 1e5)), min_size=1, max_size=3))
def test_written_rows_are_read_back_as_they_were(assignment, contents):
    answers = insert(
        Answer(assignment=assignment, body=[body], note=note, seconds=seconds, guideline_version=0)
        for body, note, seconds in contents
    )
    answers[0].body = {"changed": answers[0].body}
    save(answers[0], "body")

    for answer in answers:
        assert model_to_dict(Answer.objects.get(pk=answer.pk)) == model_to_dict(answer)


@pytest.mark.django_db(transaction=True)
def test_a_connection_to_postgresql_is_checked_only_after_it_has_been_idle(monkeypatch):
    @compiled
    def item(pk):
        return Item.objects.filter(pk=pk)

    def count_checks():
        checks = []
        connection.close_if_unusable_or_obsolete()  # As at the start of a request.
        monkeypatch.setattr(cursors.database(), "is_usable", lambda: checks.append(1) or True)
        item(1)
        return len(checks)

    item(1)
    assert count_checks() == 0
    monkeypatch.setattr(cursors, "MAX_IDLE_SECONDS", 0)
    assert count_checks() == (connection.vendor == "postgresql")
