"""A few sentences on what needs attention, each only when the data supports it."""

from collections.abc import Iterator
from typing import NamedTuple

from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from adjudication.stats.overview import Overview
from annotation.messages import translated
from annotation.queue.unassignable import unassignable_seats
from frontend.common.display import Wording, language_title, number
from study.entry_test import waiting_for_lead
from study.selections import Need, Outcome, open_flags
from twinread.errors import Message

MOST_OF_A_SORT = 3


class Note(NamedTuple):
    sentence: str
    url: str
    link: str = ""
    """The link's text, if it does not lead to images."""


def notes(words: Wording, overview: Overview | None) -> Iterator[Note]:
    """The most pressing first."""
    if count := open_flags(words.project).values("item").distinct().count():
        sentence = ngettext(
            "%(count)s image is flagged. Exclude it or return it.",
            "%(count)s images are flagged. Exclude or return each.",
            count,
        )
        yield Note(sentence % {"count": f"{count:,}"}, words.images(needs=Need.FLAG))
    if count := unassignable_seats(words.project).values("subject__item").distinct().count():
        sentence = ngettext(
            "%(count)s image has work that no member can take. "
            "Add somebody who has the role and the language.",
            "%(count)s images have work that no member can take. "
            "Add somebody who has the role and the language.",
            count,
        )
        yield Note(sentence % {"count": f"{count:,}"}, words.images(needs=Need.STRANDED))
    if count := len(waiting_for_lead(words.project)):
        sentence = ngettext(
            "%(count)s annotator cannot pass the entry test. Admit them, or add test images.",
            "%(count)s annotators cannot pass the entry test. Admit them, or add test images.",
            count,
        )
        url = reverse("study-quality", args=[words.project.slug])
        yield Note(sentence % {"count": f"{count:,}"}, url, _("See the results"))
    if overview:
        yield from _shortfalls(words, overview)
    if overview and (count := overview.uncounted):
        sentence = ngettext(
            "%(count)s image has a revision that came after its answer had been relied on.",
            "%(count)s images have a revision that came after their answers had been relied on.",
            count,
        )
        yield Note(sentence % {"count": f"{count:,}"}, words.images(needs=Need.UNCOUNTED))


def caveats(words: Wording, overview: Overview) -> Iterator[str]:
    """The library's notes on how κ could be misread, with ratings by their titles."""
    for note in overview.report["notes"]:
        titled = {k: words.rating(v) if k == "rating" else v for k, v in note.values.items()}
        yield translated(Message(note.template, **titled))


def _shortfalls(words: Wording, overview: Overview) -> Iterator[Note]:
    for name, value, rest in overview.weak_annotators[:MOST_OF_A_SORT]:
        sentence = _(
            "%(name)s agrees with a partner on %(value)s of images, and others in the same "
            "languages on %(rest)s. Go through the differences."
        )
        yield Note(
            sentence % {"name": name, "value": f"{value:.0%}", "rest": f"{rest:.0%}"},
            words.images(annotator=name, outcome=Outcome.DIFFERED),
        )
    for label, value, rest in overview.weak_labels[:MOST_OF_A_SORT]:
        sentence = _(
            "The label “%(label)s” has a κ of %(value)s, against %(rest)s overall. "
            "Its definition may need an example."
        )
        yield Note(
            sentence % {"label": words.rating(label), "value": number(value), "rest": number(rest)},
            words.images(rating=label, outcome=Outcome.DIFFERED),
        )
    for tag, value, rest in overview.weak_languages[:MOST_OF_A_SORT]:
        sentence = _(
            "%(language)s: answers agree on %(value)s of images, against %(rest)s elsewhere. "
            "See whether the guidelines cover this language."
        )
        figures = {"value": f"{value:.0%}", "rest": f"{rest:.0%}"}
        yield Note(
            sentence % (figures | {"language": language_title(tag)}),
            words.images(language=tag, outcome=Outcome.DIFFERED),
        )
