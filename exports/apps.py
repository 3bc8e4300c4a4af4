"""Registration of this app's jobs, and of the receiver that withdraws a release."""

from django.apps import AppConfig


class ExportsConfig(AppConfig):
    name = "exports"

    def ready(self) -> None:
        from annotation import jobs, signals
        from exports.publishing import PUBLISH
        from exports.releases import FREEZE
        from exports.splits import SPLIT
        from exports.withdrawal import withdraw_releases

        for job_type in (FREEZE, PUBLISH, SPLIT):
            jobs.register(job_type)
        signals.item_erased.connect(withdraw_releases)
