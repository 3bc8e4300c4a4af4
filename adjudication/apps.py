from django.apps import AppConfig


class AdjudicationConfig(AppConfig):
    name = "adjudication"

    def ready(self) -> None:
        from adjudication import comparisons, rechecks
        from adjudication.signals import gold_replaced
        from annotation import signals

        signals.item_erased.connect(comparisons.forget_comparisons)
        gold_replaced.connect(rechecks.follow_gold)
