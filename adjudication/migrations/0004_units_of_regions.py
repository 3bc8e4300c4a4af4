"""Compare stored answers with regions again, so that κ counts missed and misread regions.

Only the terms of the figures change. Disputes, decisions and gold stay as they are.
"""

from typing import Any

from django.db import migrations

from twinread.kinds import KINDS, Rules

BATCH = 500


def count_units(apps: Any, schema_editor: Any) -> None:
    alias = schema_editor.connection.alias
    comparisons = apps.get_model("adjudication", "Comparison").objects.using(alias)
    projects = apps.get_model("annotation", "Project").objects.using(alias)
    for project in projects.filter(kind_name="regions"):
        rules = Rules(None, project.min_iou, project.edge_tolerance, project.text_tolerance)
        own = comparisons.filter(project=project).select_related("answer_a", "answer_b")
        last = 0
        while rows := list(own.filter(pk__gt=last).order_by("pk")[:BATCH]):
            for row in rows:
                result = KINDS["regions"].compare(row.answer_a.body, row.answer_b.body, rules)
                row.ratings, row.counts, row.units = result.ratings, result.counts, result.units
            comparisons.bulk_update(rows, ["ratings", "counts", "units"], batch_size=100)
            last = rows[-1].pk


class Migration(migrations.Migration):
    dependencies = [("adjudication", "0003_revisions_always_count")]

    operations = [migrations.RunPython(count_units, migrations.RunPython.noop)]
