"""Registration of this app's jobs and signal receivers."""

from django.apps import AppConfig
from django.db.models.signals import post_save, pre_delete


class EvaluationConfig(AppConfig):
    name = "evaluation"

    def ready(self) -> None:
        from annotation import jobs
        from evaluation import (
            baseline_scores,
            baselines,
            preparation,
            project_deletion,
            results,
            runs,
            suspects,
            tasks,  # noqa: F401 (registers its Celery tasks)
            uploads,
        )
        from evaluation.public import scoring, submissions
        from evaluation.withdrawal import end_runs
        from exports.signals import public_copy_written, releases_withdrawn

        for job_type in (
            *(runs.RUN, uploads.UPLOAD, preparation.PREPARE, suspects.SEND),
            *(baselines.START, baseline_scores.SCORE),
            *(scoring.SCORE_RUN, submissions.SCORE_SUBMISSION, project_deletion.DELETE),
        ):
            jobs.register(job_type)
        pre_delete.connect(results.forget_run, sender=self.get_model("Run"))
        post_save.connect(scoring.start_scoring_run, sender=self.get_model("Run"))
        public_copy_written.connect(scoring.score_entries)
        releases_withdrawn.connect(end_runs)
