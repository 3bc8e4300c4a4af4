"""Rename a model and a field in Django's state. Their table and column keep their names."""

from django.db import migrations, models

ON_OFFER = models.Q(on_offer=True)


class Migration(migrations.Migration):
    dependencies = [("annotation", "0008_invitation_authors")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameModel("Bar", "Ineligibility"),
                migrations.AlterModelTable("Ineligibility", "annotation_bar"),
                migrations.AlterField(
                    "Ineligibility",
                    "subject",
                    models.ForeignKey(
                        "annotation.subject",
                        models.CASCADE,
                        related_name="ineligibilities",
                        db_index=False,
                    ),
                ),
                migrations.RemoveIndex("Seat", "seat_on_offer"),
                migrations.RemoveIndex("Seat", "seat_on_offer_by_language"),
                migrations.RenameField("Seat", "rivals", "other_holders"),
                migrations.AlterField(
                    "Seat",
                    "other_holders",
                    models.BigIntegerField(
                        default=0, db_column="rivals", help_text="The other seats' holders, packed."
                    ),
                ),
                migrations.AddIndex(
                    "Seat",
                    models.Index(
                        fields=["project", "stage", "other_holders", "rank"],
                        condition=ON_OFFER,
                        name="seat_on_offer",
                    ),
                ),
                migrations.AddIndex(
                    "Seat",
                    models.Index(
                        fields=["project", "stage", "language", "other_holders", "rank"],
                        condition=ON_OFFER,
                        name="seat_on_offer_by_language",
                    ),
                ),
            ]
        )
    ]
