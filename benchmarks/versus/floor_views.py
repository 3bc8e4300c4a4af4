"""The floor's tables and its two routes."""
# ruff: noqa: DJ008

from django.db import models, transaction
from django.urls import path
from rest_framework.authentication import TokenAuthentication
from rest_framework.decorators import api_view, authentication_classes
from rest_framework.request import Request
from rest_framework.response import Response


class Row(models.Model):
    class Meta:
        abstract = True
        app_label = "floor"


class Person(Row):
    token = models.TextField()


class Task(Row):
    name = models.TextField()
    holder = models.BigIntegerField(null=True)
    done = models.BooleanField()


class Answer(Row):
    task = models.ForeignKey(Task, models.CASCADE)
    body = models.JSONField()


class ByToken(TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[Person, str]:
        return Person.objects.get(token=key), key


@api_view(["POST"])
@authentication_classes([ByToken])
@transaction.atomic
def take(request: Request) -> Response:
    task = Task.objects.select_for_update(skip_locked=True).filter(holder=None).earliest("pk")
    task.holder = request.user.pk
    task.save(update_fields=["holder"])
    return Response({"id": task.pk, "name": task.name})


@api_view(["POST"])
@authentication_classes([ByToken])
@transaction.atomic
def submit(request: Request, task: int) -> Response:
    Answer.objects.create(task_id=task, body=request.data)
    Task.objects.filter(pk=task).update(done=True)
    return Response({"saved": True})


urlpatterns = [path("next", take), path("tasks/<int:task>/submit", submit)]
