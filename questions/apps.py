"""Registration of this app's jobs and signal receivers."""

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
        from questions.stored_funnel import COUNT

        jobs.register(DRAFT)
        jobs.register(COUNT)
        gold_changed.connect(follow_gold)
        signals.flags_changed.connect(follow_reports)
