from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection

from adjudication.stats.agreement import agreement_of
from tests.support import factories


def word(text, top):
    return {"box": [10, top, 110, top + 30], "text": text}


def test_an_existing_project_gets_the_corrected_kappa():
    project = factories.make_project("regions", images=2)
    a = [{"regions": [word("OPEN", 0), word("SALE", 50), word("EXIT", 99)]}, {"regions": []}]
    b = [{"regions": [word("OPEN", 0), word("SEAL", 50)]}, {"regions": []}]
    for name, answers in (("a1", a), ("a2", b)):
        member = factories.member(project, name)
        for body in answers:
            factories.answer(member, body)
    project.comparisons.update(units=[], counts={"same_text": 1})

    migration = import_module("adjudication.migrations.0004_units_of_regions")
    migration.count_units(apps, SimpleNamespace(connection=connection))

    report = agreement_of(project)
    assert report["kappa"]["value"] == pytest.approx(5 / 13)
    assert report["text_agreement"]["value"] == 0.5
