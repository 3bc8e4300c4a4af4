"""The root URL configuration, and the health check."""

from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError, connection
from django.http import HttpRequest, JsonResponse
from django.urls import include, path


@login_not_required
def health(request: HttpRequest) -> JsonResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return JsonResponse({"status": "no database"}, status=503)
    return JsonResponse({"status": "ok"})


urlpatterns = [
    path("api/v1/", include("api.urls")),
    path("healthz", health),
    path("", include("frontend.urls")),
]

handler400 = "frontend.common.errors.bad_request"
handler404 = "frontend.common.errors.not_found"
handler500 = "frontend.common.errors.server_error"
