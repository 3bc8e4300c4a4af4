import django.utils.timezone
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

TRIGGERS = {
    "sqlite": [
        f"CREATE TRIGGER audit_refuses_{verb} BEFORE {verb} ON accounts_auditentry "
        "BEGIN SELECT RAISE(ABORT, 'The audit log is only appended.'); END"
        for verb in ("update", "delete")
    ],
    "postgresql": [
        "CREATE OR REPLACE FUNCTION audit_refuses() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
        "RAISE integrity_constraint_violation USING MESSAGE = 'The audit log is only appended.'; "
        "END $$",
        "CREATE TRIGGER audit_refuses BEFORE UPDATE OR DELETE ON accounts_auditentry "
        "FOR EACH ROW EXECUTE FUNCTION audit_refuses()",
    ],
}


def add_triggers(apps: object, schema_editor: BaseDatabaseSchemaEditor) -> None:
    for statement in TRIGGERS[schema_editor.connection.vendor]:
        schema_editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="AuditEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "event",
                    models.CharField(
                        choices=[
                            ("roles", "Roles changed"),
                            ("invited", "Invitation made"),
                            ("admin-granted", "Made an admin"),
                            ("admin-withdrawn", "No longer an admin"),
                            ("shut-out", "Access revoked"),
                            ("sent-back", "Gold sent back"),
                            ("spot-check", "Gold drawn for a spot check"),
                            ("second-look", "Gold sent for a second look"),
                            ("round", "Fresh round"),
                            ("relabelled", "Gold relabelled"),
                            ("blacked-out", "Blacked out a part"),
                            ("erased", "Erased"),
                            ("released", "Release frozen"),
                            ("withdrawn", "Release withdrawn"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "actor",
                    models.TextField(blank=True, help_text="A name. Empty for the command line."),
                ),
                (
                    "project",
                    models.CharField(
                        blank=True, help_text="A slug. Empty for the site.", max_length=50
                    ),
                ),
                (
                    "target",
                    models.TextField(
                        blank=True, help_text="A person's name, or a release's version."
                    ),
                ),
                ("detail", models.JSONField(default=dict)),
            ],
            options={
                "ordering": ["-id"],
                "indexes": [models.Index(fields=["project", "id"], name="audit_by_project")],
            },
        ),
        migrations.RunPython(add_triggers, migrations.RunPython.noop),
    ]
