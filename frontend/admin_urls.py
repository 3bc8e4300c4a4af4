from django.urls import path

from frontend.views import operations

urlpatterns = [
    path("jobs", operations.job_list, name="jobs"),
    path("jobs/<int:job_id>/cancel", operations.cancel, name="cancel-job"),
]
