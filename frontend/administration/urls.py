"""The URLs of the administration pages."""

from django.urls import path

from frontend.administration import audit, jobs, vision_models

site_pages = [
    path("jobs", jobs.job_list, name="jobs"),
    path("jobs/<int:job_id>/cancel", jobs.cancel, name="cancel-job"),
    path("audit", audit.site_log, name="site-audit"),
    path("models", vision_models.model_list, name="models"),
    path("models/<int:model_id>", vision_models.model_detail, name="model"),
    path("models/<int:model_id>/trial", vision_models.trial, name="model-trial"),
]

project_pages = [
    path("setup/audit", audit.project_log, name="audit"),
]
