"""Registration of the review stage, the drafting job and their signal receivers."""

from django.apps import AppConfig


class QuestionsConfig(AppConfig):
    name = "questions"

    def ready(self) -> None:
        from adjudication.signals import gold_changed
        from annotation import jobs, signals
        from annotation.stages import base as stages
        from questions import tasks  # noqa: F401 (registers its Celery task)
        from questions.drafting import DRAFT
        from questions.regions import follow_gold
        from questions.reviews import Review, follow_reports

        stages.register(Review())
        jobs.register(DRAFT)
        gold_changed.connect(follow_gold)
        signals.flags_changed.connect(follow_reports)
