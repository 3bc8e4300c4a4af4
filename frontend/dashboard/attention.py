"""The dashboard's "Needs attention" notes, its next steps, and its warnings about κ."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from adjudication.stats.freshness import Figures
from adjudication.stats.overview import Overview
from annotation.messages import translated
from annotation.models import Item
from frontend.common.display import ProjectDisplay, format_number, language_title
from study.entry_test import waiting_for_lead
from study.selections import Need, Outcome, open_flags
from twinread.errors import Message

MAX_NOTES_OF_ONE_TYPE = 3


class Note(NamedTuple):
    sentence: str
    url: str
    link: str = ""
    """The link's text, if it does not lead to images."""


def list_notes(display: ProjectDisplay, figures: Figures | None) -> Iterator[Note]:
    """Yield the notes that the data supports, the most urgent first."""
    overview = figures and figures.overview
    if count := open_flags(display.project).values("item").distinct().count():
        sentence = ngettext(
            "%(count)s image is flagged. Exclude it or return it.",
            "%(count)s images are flagged. Exclude or return each.",
            count,
        )
        yield Note(sentence % {"count": f"{count:,}"}, display.images_url(needs=Need.FLAG))
    if figures and (count := figures.unassignable):
        sentence = ngettext(
            "%(count)s image has work that no member can take. "
            "Add somebody who has the role and the language.",
            "%(count)s images have work that no member can take. "
            "Add somebody who has the role and the language.",
            count,
        )
        yield Note(sentence % {"count": f"{count:,}"}, display.images_url(needs=Need.STRANDED))
    if count := len(waiting_for_lead(display.project)):
        sentence = ngettext(
            "%(count)s annotator cannot pass the entry test. Admit them, or add test images.",
            "%(count)s annotators cannot pass the entry test. Admit them, or add test images.",
            count,
        )
        url = reverse("study-quality", args=[display.project.slug])
        yield Note(sentence % {"count": f"{count:,}"}, url, _("See the results"))
    if overview:
        yield from _list_low_agreement_notes(display, overview)
    if overview and (count := overview.uncounted):
        sentence = ngettext(
            "%(count)s image has a revision that came after its answer had been relied on.",
            "%(count)s images have a revision that came after their answers had been relied on.",
            count,
        )
        yield Note(sentence % {"count": f"{count:,}"}, display.images_url(needs=Need.UNCOUNTED))


def list_next_steps(display: ProjectDisplay, states: Counter[str]) -> Iterator[Note]:
    """Yield what moves the project on, even if nothing needs attention."""
    slug, state = display.project.slug, Item.State
    waiting = [
        (state.CANDIDATE, _("Images that wait for screening: %(count)s.")),
        (state.DISPUTED, _("Images that wait for an adjudicator: %(count)s.")),
        (state.STARTED, _("Images that wait for a second annotator: %(count)s.")),
        (state.NEW, _("Images that nobody has answered: %(count)s.")),
    ]
    for name, sentence in waiting:
        if count := states[name]:
            yield Note(sentence % {"count": f"{count:,}"}, display.images_url(state=name))
    if count := states[state.GOLD]:
        sentence = _("Images that are ready for release: %(count)s.") % {"count": f"{count:,}"}
        yield Note(sentence, reverse("releases", args=[slug]), _("Go to releases"))
    elif not any(states[name] for name, _sentence in waiting):
        yield Note(_("No image is in the queue."), reverse("setup", args=[slug]), _("Add images"))


def list_caveats(display: ProjectDisplay, overview: Overview) -> Iterator[str]:
    """Yield the library's warnings about κ, with each rating's id replaced by its title."""
    for note in overview.report["notes"]:
        titled = {
            k: display.rating_title(v) if k == "rating" else v for k, v in note.values.items()
        }
        yield translated(Message(note.template, **titled))


def _list_low_agreement_notes(display: ProjectDisplay, overview: Overview) -> Iterator[Note]:
    for name, value, rest in overview.weak_annotators[:MAX_NOTES_OF_ONE_TYPE]:
        sentence = _(
            "%(name)s agrees with a partner on %(value)s of images, and others in the same "
            "languages on %(rest)s. Go through the differences."
        )
        yield Note(
            sentence % {"name": name, "value": f"{value:.0%}", "rest": f"{rest:.0%}"},
            display.images_url(annotator=name, outcome=Outcome.DIFFERED),
        )
    for label, value, rest in overview.weak_labels[:MAX_NOTES_OF_ONE_TYPE]:
        sentence = _(
            "The label “%(label)s” has a κ of %(value)s, against %(rest)s overall. "
            "Its definition may need an example."
        )
        yield Note(
            sentence
            % {
                "label": display.rating_title(label),
                "value": format_number(value),
                "rest": format_number(rest),
            },
            display.images_url(rating=label, outcome=Outcome.DIFFERED),
        )
    for tag, value, rest in overview.weak_languages[:MAX_NOTES_OF_ONE_TYPE]:
        sentence = _(
            "%(language)s: answers agree on %(value)s of images, against %(rest)s elsewhere. "
            "See whether the guidelines cover this language."
        )
        figures = {"value": f"{value:.0%}", "rest": f"{rest:.0%}"}
        yield Note(
            sentence % (figures | {"language": language_title(tag)}),
            display.images_url(language=tag, outcome=Outcome.DIFFERED),
        )
