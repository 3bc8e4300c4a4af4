"""Every compiled statement in the product gives what the ORM gives, on the calls of real steps."""

import re
from importlib import import_module

import pytest
from django.db import transaction
from django.db.models import Model
from django.test import Client

from annotation.db import Change
from annotation.db.compiled import _Compiled
from questions.models import Drafter
from tests.support.factories import Api, make_project, member, region
from tests.support.services import ROOT


def find_statements():
    """Return every compiled statement in the source, whichever module it is in."""
    packages = [init.parent for init in ROOT.glob("*/__init__.py") if init.parent.name != "tests"]
    modules = [
        import_module(".".join(path.relative_to(ROOT).with_suffix("").parts))
        for package in packages
        for path in package.rglob("*.py")
        if re.search(r"^@compiled", path.read_text("utf-8"), re.MULTILINE)
    ]
    return {value for m in modules for value in vars(m).values() if isinstance(value, _Compiled)}


def contents(row):
    """Return a row's values, with those of the related rows that were loaded with it."""
    if not isinstance(row, Model):
        return row
    values = {field.attname: getattr(row, field.attname) for field in row._meta.concrete_fields}
    related = row._state.fields_cache
    return type(row), values, {name: contents(other) for name, other in related.items()}


@pytest.fixture
def checked(monkeypatch):
    """Compare each call with the ORM, and collect the statements whose SQL has matched a row."""
    run, statements = _Compiled.__call__, set()

    def compare(statement, *arguments, **options):
        query = statement.describe(*arguments, **options)
        if isinstance(query, Change):
            all_rows = query.rows.model.objects.order_by("pk").values
            with transaction.atomic():
                expected = query.rows.update(**query.values), list(all_rows())
                transaction.set_rollback(True)
            result = run(statement, *arguments, **options)
            assert (result, list(all_rows())) == expected
        else:
            expected = list(map(contents, query))
            result = run(statement, *arguments, **options)
            assert list(map(contents, result)) == expected
        if result:
            statements.add(statement)
        return result

    monkeypatch.setattr(_Compiled, "__call__", compare)
    return statements


def test_every_compiled_statement_agrees_with_the_orm(checked, django_capture_on_commit_callbacks):
    project = make_project("regions", images=3)
    Drafter.objects.create(project=project, automatic=True)
    first, browser = Api(author := member(project, "a1").user), Client()
    second = Api(member(project, "a2", languages=["en"]).user)
    judge = Api(member(project, "judge", "adjudicator").user)

    def take(api, stage="annotate"):
        reply = api.post("projects/signs/next", stage=stage, ahead=True)
        return f"assignments/{reply.json()['assignment']['id']}"

    def submit(api, assignment, text):
        reply = api.post(f"{assignment}/submit", answer={"regions": [region(text)]}, next=True)
        assert reply.status_code == 200

    with django_capture_on_commit_callbacks(execute=True):
        first.post(f"{(held := take(first))}/renew")
        browser.force_login(author)
        draft = {"answer": {"regions": [region("O'P %s")], "unfinished": None}}
        assert browser.put(f"/api/v1/{held}/draft", draft, "application/json").status_code == 200
        submit(first, held, "OPEN")
        submit(second, revised := take(second), "OPEN")
        submit(second, revised, "OPEM")
        assert second.get(f"projects/signs/items/{project.items.first().key}/image").streaming
        submit(judge, take(judge, "adjudicate"), "OPEN")
        first.post(f"{(skipped := take(first))}/skip")
        assert first.post(f"{skipped}/submit", answer={"regions": []}).status_code == 409
        second.post(f"{(flagged := take(second))}/flag", reason="other")
        assert second.post(f"{flagged}/unskip").status_code == 409

    assert [s.describe.__qualname__ for s in find_statements() - checked] == []
