from django.apps import AppConfig


class ExportsConfig(AppConfig):
    name = "exports"

    def ready(self) -> None:
        from annotation import jobs, signals
        from exports import imports
        from exports.gold_imports import IMPORT_GOLD
        from exports.imported_names import IDENTIFY
        from exports.releases import FREEZE
        from exports.withdrawal import withdraw_releases

        for job_type in (FREEZE, IMPORT_GOLD, imports.PREVIEW, imports.CONFIRMED, IDENTIFY):
            jobs.register(job_type)
        signals.item_erased.connect(withdraw_releases)
