"""Registration of the job that freezes a release, and of the receiver that withdraws one."""

from django.apps import AppConfig


class ExportsConfig(AppConfig):
    name = "exports"

    def ready(self) -> None:
        from annotation import jobs, signals
        from exports.releases import FREEZE
        from exports.withdrawal import withdraw_releases

        jobs.register(FREEZE)
        signals.item_erased.connect(withdraw_releases)
