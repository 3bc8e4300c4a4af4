from django.apps import AppConfig


class StudyConfig(AppConfig):
    name = "study"

    def ready(self) -> None:
        from adjudication.signals import gold_changed, gold_replaced
        from annotation import signals
        from annotation.images.languages import language_changed
        from annotation.stages import base as stages
        from study import blackouts, checks, languages, oracle, pilots, practice

        for stage in (
            *(practice.Known(), practice.EntryTest(), practice.HiddenPractice()),
            *(pilots.PilotStage(), checks.Check(), oracle.Transcribe(), oracle.Proofread()),
        ):
            stages.register(stage)
        gold_changed.connect(oracle.follow_gold)
        gold_replaced.connect(practice.follow_gold)
        signals.flags_changed.connect(checks.follow_reports)
        signals.flags_changed.connect(practice.follow_item)
        signals.item_erased.connect(practice.follow_item)
        signals.item_erased.connect(blackouts.retire_transcript)
        language_changed.connect(languages.follow_language)
