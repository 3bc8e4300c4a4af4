"""Registration of the jobs that make and withdraw suggestions."""

from django.apps import AppConfig


class SuggestionsConfig(AppConfig):
    name = "suggestions"

    def ready(self) -> None:
        from annotation import jobs
        from annotation.queue.suggestions import withdraw_erased
        from annotation.signals import item_erased
        from study.signals import hidden_practice_added
        from suggestions import from_files, from_model, practice, withdrawal

        jobs.register(from_model.SUGGEST)
        jobs.register(from_files.IMPORT_SUGGESTIONS)
        jobs.register(withdrawal.WITHDRAW)
        item_erased.connect(withdraw_erased)
        hidden_practice_added.connect(practice.suggest_for_practice)
