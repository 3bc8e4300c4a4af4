from importlib import import_module

from django.db.migrations.loader import MigrationLoader

from annotation.images import flags
from annotation.models import Ineligibility, ItemEvent
from tests.support.factories import make_project, member, take

migration = import_module("annotation.migrations.0007_copy_flag_replies")


def test_earlier_replies_become_events_and_a_flag_makes_nobody_else_ineligible():
    project = make_project(images=1)
    first, second = (take(member(project, name)) for name in ("a1", "a2"))
    lead, late = member(project, "lead", "lead").user, first.subject.ineligibilities
    flags.flag(first, "personal")
    flags.flag(first, "other")
    late.create(user=second.holder, reason="late")
    flags.restore(first.item, lead)
    overtaken = late.create(user=lead, reason="late")
    ItemEvent.objects.all().delete()

    apps = MigrationLoader(None).project_state(("annotation", "0007_copy_flag_replies")).apps
    migration.copy_flag_replies(apps, None)
    migration.restore_eligibility_after_flags(apps, None)

    assert list(first.item.events.values_list("kind", "author")) == [("returned", lead.pk)]
    assert Ineligibility.objects.get() == overtaken
