"""Registration of the drafting job and this app's signal receivers."""

from django.apps import AppConfig


class QuestionsConfig(AppConfig):
    name = "questions"

    def ready(self) -> None:
        from adjudication.signals import gold_changed
        from annotation import jobs, signals
        from questions import tasks  # noqa: F401 (registers its Celery task)
        from questions.drafting import DRAFT
        from questions.regions import follow_gold
        from questions.reviews import follow_reports

        jobs.register(DRAFT)
        gold_changed.connect(follow_gold)
        signals.flags_changed.connect(follow_reports)
