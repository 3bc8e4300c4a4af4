from django.apps import AppConfig


class StudyConfig(AppConfig):
    name = "study"

    def ready(self) -> None:
        from adjudication.signals import gold_changed, gold_replaced
        from annotation import jobs, signals
        from study import blackouts, bulk, checks, languages, oracle, practice, tolerances

        for job_type in (bulk.BULK_ACTION, tolerances.PREVIEW, tolerances.CHANGE):
            jobs.register(job_type)
        gold_changed.connect(oracle.follow_gold)
        gold_replaced.connect(practice.follow_gold)
        signals.flags_changed.connect(checks.follow_reports)
        signals.flags_changed.connect(practice.follow_item)
        signals.item_erased.connect(practice.follow_item)
        signals.item_erased.connect(blackouts.retire_transcript)
        signals.language_changed.connect(languages.follow_language)
