"""The list of every stage. To add one, subclass `Stage` and add its dotted path here.

The paths are strings because most stages live in apps that this one may not import.
"""

from django.utils.module_loading import import_string

from annotation.stages.base import STAGES

STAGE_CLASSES = [
    "evaluation.baselines.Baseline",
    "evaluation.baselines.BaselineQuestions",
    "questions.reviews.Review",
    "study.practice.Known",
    "study.practice.EntryTest",
    "study.practice.HiddenPractice",
    "study.pilots.PilotStage",
    "study.checks.Check",
    "study.oracle.Transcribe",
    "study.oracle.Proofread",
    "adjudication.disputes.Adjudicate",
    "adjudication.rechecks.SecondLook",
    "annotation.stages.screening.Screen",
    "adjudication.annotate.AnnotateAndCompare",
]


def load_stages() -> None:
    """Fill `STAGES` with one instance of each class. Django calls this once, at start-up."""
    for path in STAGE_CLASSES:
        stage = import_string(path)()
        STAGES[stage.name] = stage
