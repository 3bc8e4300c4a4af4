"""Registration of this app's jobs and signal receivers."""

from django.apps import AppConfig
from django.db.models.signals import pre_delete


class EvaluationConfig(AppConfig):
    name = "evaluation"

    def ready(self) -> None:
        from annotation import jobs
        from evaluation import (
            baseline_scores,
            baselines,
            preparation,
            results,
            runs,
            suspects,
            tasks,  # noqa: F401 (registers its Celery tasks)
            uploads,
        )
        from evaluation.withdrawal import end_runs
        from exports.signals import releases_withdrawn

        for job_type in (
            *(runs.RUN, uploads.UPLOAD, preparation.PREPARE, suspects.SEND),
            *(baselines.START, baseline_scores.SCORE),
        ):
            jobs.register(job_type)
        pre_delete.connect(results.forget_run, sender=self.get_model("Run"))
        releases_withdrawn.connect(end_runs)
