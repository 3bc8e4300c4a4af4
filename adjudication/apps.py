from django.apps import AppConfig


class AdjudicationConfig(AppConfig):
    name = "adjudication"

    def ready(self) -> None:
        from adjudication import comparisons, rechecks
        from adjudication.signals import gold_replaced
        from annotation import signals

        signals.answers_complete.connect(comparisons.compare_answers)
        signals.answer_revised.connect(comparisons.compare_again)
        signals.note_revised.connect(comparisons.follow_note)
        signals.item_erased.connect(comparisons.forget_comparisons)
        gold_replaced.connect(rechecks.follow_gold)
