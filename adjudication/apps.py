from django.apps import AppConfig
from django.db.models.signals import post_migrate


class AdjudicationConfig(AppConfig):
    name = "adjudication"

    def ready(self) -> None:
        from adjudication import comparisons, rechecks, stored_results
        from adjudication.signals import gold_replaced
        from adjudication.stats.freshness import REFRESH
        from annotation import jobs, signals

        signals.item_erased.connect(comparisons.forget_comparisons)
        signals.item_erased.connect(stored_results.forget_project)
        gold_replaced.connect(rechecks.follow_gold)
        post_migrate.connect(stored_results.forget_after_migrating, sender=self)
        jobs.register(REFRESH)
