from annotation.models import Answer
from study import pilots, practice
from study.plan import change_plan
from tests.support.factories import answer, answer_twice, make_project, member, pairs, signed_in
from tests.support.forms import rendered_form


def confirm(client, path):
    path = f"/projects/signs/study/{path}"
    form = rendered_form(client, path)
    client.post(path, form)
    return form


def test_removing_a_pilot_returns_only_unseen_images_to_kappa():
    project = make_project(images=3)
    client = signed_in(member(project, "lead", "lead").user)
    ids = list(project.items.order_by("pk").values_list("pk", flat=True))
    pilots.start(project, ids[:2])
    seen = answer(member(project, "a1"), pairs(), "pilot").item
    pilots.start(project, ids[2:])

    confirm(client, "rounds/remove-pilot/1")

    assert {item.pk for item in project.items.filter(piloted=True)} == {seen.pk, ids[2]}
    assert Answer.objects.count() == 1
    assert pilots.start(project, ids[:1]).number == 3


def test_an_old_tab_does_not_remove_a_new_pilot_with_the_same_number():
    project = make_project(images=1)
    client, ids = signed_in(member(project, "lead", "lead").user), [project.items.get().pk]
    pilots.start(project, ids)
    old = confirm(client, "rounds/remove-pilot/1")
    pilots.start(project, ids)
    client.post("/projects/signs/study/rounds/remove-pilot/1", {"pilot": old["pilot"]})
    assert project.pilots.count() == 1


def test_removing_the_entry_test_switches_it_off_and_returns_unseen_images():
    project = make_project(images=3)
    lead = member(project, "lead", "lead")
    answer_twice(project, pairs())
    practice.add(project, [item.pk for item in project.items.all()], "entry")
    answer(lead, pairs(), "known")
    change_plan(project, pass_mark=50)

    confirm(signed_in(lead.user), "quality/remove/entry")

    assert [item.state for item in project.items.order_by("pk")] == ["gold", "practice", "new"]
    assert answer_twice(project, pairs(), names=("b1", "b2")).state == "gold"
