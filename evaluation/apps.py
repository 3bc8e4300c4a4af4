"""Registration of the baseline stages, the run job and their signal receiver."""

from django.apps import AppConfig


class EvaluationConfig(AppConfig):
    name = "evaluation"

    def ready(self) -> None:
        from annotation import jobs
        from annotation.stages import base as stages
        from evaluation import tasks  # noqa: F401 (registers its Celery tasks)
        from evaluation.baselines import Baseline, BaselineQuestions
        from evaluation.runs import RUN
        from evaluation.withdrawal import end_runs
        from exports.signals import releases_withdrawn

        stages.register(Baseline())
        stages.register(BaselineQuestions())
        jobs.register(RUN)
        releases_withdrawn.connect(end_runs)
