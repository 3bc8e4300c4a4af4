import unicodedata
from typing import Any

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

BATCH = 1000


def fill_search_text(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    gold = apps.get_model("adjudication", "Gold")
    current = gold.objects.filter(superseded_at=None).order_by("pk").values_list("pk", "body")
    statement = f"UPDATE {gold._meta.db_table} SET search_text = %s WHERE id = %s"
    last = 0
    while rows := list(current.filter(pk__gt=last)[:BATCH]):
        with schema_editor.connection.cursor() as cursor:
            cursor.executemany(statement, [(search_text_of(body), pk) for pk, body in rows])
        last = rows[-1][0]


def search_text_of(body: dict[str, Any]) -> str:
    parts = [body, *body.get("regions", ()), *body.get("pairs", ())]
    texts = (part[key] for part in parts for key in ("text", "wrong", "correct") if key in part)
    return "\n".join(" ".join(unicodedata.normalize("NFKC", t).casefold().split()) for t in texts)


class Migration(migrations.Migration):
    dependencies = [("adjudication", "0006_lead_tools")]

    operations = [migrations.RunPython(fill_search_text, migrations.RunPython.noop)]
