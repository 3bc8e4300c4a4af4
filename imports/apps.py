"""Registration of the jobs that import files."""

from django.apps import AppConfig


class ImportsConfig(AppConfig):
    name = "imports"

    def ready(self) -> None:
        from annotation import jobs
        from annotation.storage import upload_parts
        from imports import annotator_names, answers, gold, images, previews, uploaded_answers

        jobs.register(images.IMPORT_IMAGES)
        jobs.register(images.IMPORT_UPLOAD)
        jobs.register(answers.IMPORT_ANSWERS)
        jobs.register(gold.IMPORT_GOLD)
        jobs.register(previews.PREVIEW)
        jobs.register(previews.CONFIRMED)
        jobs.register(uploaded_answers.IMPORT_UPLOADED)
        jobs.register(upload_parts.PART)
        jobs.register(annotator_names.IDENTIFY)
