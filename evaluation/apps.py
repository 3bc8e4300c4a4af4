"""Registration of the run job and its signal receiver."""

from django.apps import AppConfig


class EvaluationConfig(AppConfig):
    name = "evaluation"

    def ready(self) -> None:
        from annotation import jobs
        from evaluation import tasks  # noqa: F401 (registers its Celery tasks)
        from evaluation.runs import RUN
        from evaluation.withdrawal import end_runs
        from exports.signals import releases_withdrawn

        jobs.register(RUN)
        releases_withdrawn.connect(end_runs)
