from django.apps import AppConfig


class AnnotationConfig(AppConfig):
    name = "annotation"

    def ready(self) -> None:
        from annotation.stages import annotate, screening
        from annotation.stages import base as stages

        stages.register(screening.Screen())
        stages.register(annotate.Annotate())
