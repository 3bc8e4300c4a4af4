"""The sample of a human baseline."""

from django.db import models

from annotation.models import Subject
from evaluation.models.runs import Run


class SampledCase(models.Model):
    """One case of a human baseline. It outlives a discarded run, as its assignments do."""

    subject = models.OneToOneField(Subject, models.CASCADE, primary_key=True)
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="sampled_cases")
    case_id = models.CharField(max_length=100)
    question = models.TextField(blank=True, help_text="As the release words it.")

    def __str__(self) -> str:
        return self.case_id
