"""Who gets the pixels of an image that is flagged for personal details, or withheld."""

import pytest

from annotation.images import flags
from annotation.images.rights import set_rights
from annotation.models import Assignment, Flag
from tests.evaluation.support import add_gold, freeze
from tests.support.factories import (
    Api,
    add_images,
    answer,
    make_project,
    member,
    pairs,
    signed_in,
    take,
)


@pytest.fixture
def project():
    return make_project()


@pytest.fixture
def lead(project):
    return member(project, "lead", "lead").user


@pytest.fixture
def researcher(project):
    return member(project, "researcher", "researcher").user


def statuses(user, item):
    client = signed_in(user)
    return {client.get(url).status_code for url in (item.image_url, item.thumbnail_url)}


def flag_as_personal(item):
    author = Assignment.objects.filter(subject__item=item).first().holder
    Flag.objects.create(item=item, author=author, reason=Flag.Reason.PERSONAL)


def test_only_leads_see_a_flagged_image_until_it_is_returned(project, lead):
    [item], first, second = add_images(project, 1), member(project, "a1"), member(project, "a2")
    answer(first, pairs())

    flags.flag(take(second), Flag.Reason.PERSONAL)

    assert [statuses(user, item) for user in (first.user, second.user)] == [{404}, {404}]
    assert statuses(lead, item) == {200}
    flags.restore(item, lead)
    assert statuses(first.user, item) == {200}


def test_another_kind_of_flag_hides_nothing(project):
    [item], annotator = add_images(project, 1), member(project, "a1")

    flags.flag(take(annotator), Flag.Reason.UNREADABLE)

    assert statuses(annotator.user, item) == {200}


def test_an_image_that_screening_rejected_for_personal_details_is_hidden():
    project = make_project(screens=True)
    [item], screener = add_images(project, 1), member(project, "a1")

    answer(screener, {"keep": False, "reason": "personal"}, "screen")

    assert statuses(screener.user, item) == {404}


def test_a_researcher_gets_neither_flagged_nor_withheld_images(project, lead, researcher):
    items = free, flagged, excluded, withheld = add_gold(project, 4)
    set_rights([withheld.pk], redistributable=False)
    freeze(project)
    flag_as_personal(flagged)
    flag_as_personal(excluded)
    flags.exclude(excluded, lead)

    def fetched_by(user):
        client, folder = signed_in(user), "/projects/signs/releases/1.0/images"
        return [item for item in items if client.get(f"{folder}/{item.key}").status_code == 200]

    assert (fetched_by(researcher), fetched_by(lead)) == ([free], items)
    flags.restore(excluded, lead)
    assert fetched_by(researcher) == [free, excluded]


@pytest.mark.parametrize(
    "restrict", [flag_as_personal, lambda item: set_rights([item.pk], redistributable=False)]
)
def test_a_researcher_gets_no_zip_with_an_image_restricted_since(
    project, lead, researcher, restrict
):
    item, _ = add_gold(project, 2)
    freeze(project)
    restrict(item)
    freeze(project, "2.0")

    def download(user, version="1.0", **query):
        return Api(user).get(f"projects/signs/releases/{version}/download", **query)

    assert "withheld: 1." in download(researcher).json()["detail"]
    assert download(researcher, format="vlmevalkit").status_code == 403
    allowed = download(researcher, format="gold-json"), download(researcher, "2.0"), download(lead)
    assert [reply.status_code for reply in allowed] == [200] * 3
