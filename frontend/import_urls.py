from django.urls import URLPattern, path

from frontend.views import imports

urlpatterns: list[URLPattern] = [
    path("setup/answers", imports.upload, name="setup-answers"),
    path("setup/answers/<int:job_id>", imports.preview, name="preview-answers"),
]
