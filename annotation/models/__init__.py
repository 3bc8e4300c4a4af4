from annotation.models.events import ItemEvent
from annotation.models.items import Batch, Erasure, Flag, GuidelinePicture, Image, Item
from annotation.models.jobs import Job, Worker
from annotation.models.projects import (
    Guideline,
    Membership,
    Project,
    ProjectInvitation,
    Recruit,
    Role,
    TaskTerms,
)
from annotation.models.queue import Answer, Assignment, Ineligibility, Seat, Subject
from annotation.models.suggestions import Suggestion

__all__ = [
    "Answer",
    "Assignment",
    "Batch",
    "Erasure",
    "Flag",
    "Guideline",
    "GuidelinePicture",
    "Image",
    "Ineligibility",
    "Item",
    "ItemEvent",
    "Job",
    "Membership",
    "Project",
    "ProjectInvitation",
    "Recruit",
    "Role",
    "Seat",
    "Subject",
    "Suggestion",
    "TaskTerms",
    "Worker",
]
