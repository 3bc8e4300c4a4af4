"""A project's prompts for drafting, one for each language."""

from django.db import transaction

from accounts.models import User
from annotation.models import Project
from questions.models import Prompt
from twinread.drafting import clean_prompt, default_prompt
from twinread.languages import base_language


def current_prompt(project: Project, language: str) -> Prompt:
    """Return the latest prompt for a language.

    The default is stored on first use, so that an upgrade cannot change the text of version 1.
    """
    language = base_language(language)
    latest = project.prompts.filter(language=language).first()
    if latest is None:
        latest, _ = project.prompts.get_or_create(
            language=language, version=1, defaults={"text": default_prompt(language)}
        )
    return latest


@transaction.atomic
def revise_prompt(project: Project, language: str, text: str, author: User | None = None) -> Prompt:
    """Append a version, unless the text is that of the latest."""
    text = clean_prompt(text)
    project.lock()
    latest = current_prompt(project, language)
    if latest.text == text:
        return latest
    return project.prompts.create(
        language=latest.language, version=latest.version + 1, text=text, author=author
    )
