"""The table of model suggestions."""

from django.db import models

from annotation.models.items import Item

MAX_MODEL_NAME = 120


class Suggestion(models.Model):
    """A model's answer to an image. `annotation.queue.suggestions` decides who sees it."""

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="suggestion")
    body = models.JSONField(null=True, help_text="Null for a control, and once it is withdrawn.")
    model_name = models.CharField(max_length=MAX_MODEL_NAME)
    model_id = models.TextField(blank=True, help_text="A registered model's public id.")
    is_control = models.BooleanField(default=False, help_text="It is in the tenth that gets none.")

    def __str__(self) -> str:
        return f"suggestion for item {self.pk}"
