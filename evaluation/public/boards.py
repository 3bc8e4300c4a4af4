"""Reading a public leaderboard from its stored scores, in a bounded number of rows."""

from typing import Any, NamedTuple

from django.db.models import Count, Func, OuterRef, Q, QuerySet, Subquery

from accounts.models import User
from annotation.models import Job
from evaluation.models import PublicEntry, PublicScore, Run
from exports.models import Publication
from twinread.kinds.scorers import Scorer

MAX_ROWS = 500
MAX_OWN = 50


class Ranked(NamedTuple):
    rank: int
    score: PublicScore


class PublicBoard(NamedTuple):
    scorer: type[Scorer[Any]]
    rows: list[Ranked]
    total: int

    @property
    def name(self) -> str:
        return self.scorer.name


class Submission(NamedTuple):
    entry: PublicEntry
    job: Job
    ranked: Ranked | None


def shown_scores(publication: Publication) -> QuerySet[PublicScore]:
    """Return the scores of ranked runs and of scored submissions that no lead has removed."""
    ranked_runs = Run.objects.ranked().filter(release=publication.release_id)
    return PublicScore.objects.filter(
        Q(entry__job__state=Job.State.DONE) | Q(entry__run__in=ranked_runs),
        publication=publication,
        entry__removed_at=None,
    )


def list_boards(publication: Publication) -> list[PublicBoard]:
    """Return a board for each scorer that has entries. Equal scores share a rank."""
    scores = shown_scores(publication)
    totals = dict(scores.values_list("scorer").annotate(Count("pk")).order_by())
    unread = (f"entry__run__{name}" for name in ("score", "prompts", "settings", "case_ids"))
    scores = scores.select_related("entry__author", "entry__run").defer(*unread)
    boards = []
    for scorer in publication.release.project.kind.scorers:
        if scorer.name in totals:
            ranks: dict[float, int] = {}
            top = enumerate(scores.filter(scorer=scorer.name)[:MAX_ROWS], 1)
            rows = [Ranked(ranks.setdefault(score.value, place), score) for place, score in top]
            boards.append(PublicBoard(scorer, rows, totals[scorer.name]))
    return boards


def list_submissions(publication: Publication, author: User) -> list[Submission]:
    """Return an account's latest submissions to a release, newest first."""
    own = PublicEntry.objects.filter(release=publication.release_id, author=author, run=None)
    entries = list(own.select_related("job")[:MAX_OWN])
    shown = shown_scores(publication)
    better = shown.filter(scorer=OuterRef("scorer"), value__gt=OuterRef("value")).order_by()
    counted = Subquery(better.values(count=Func("pk", function="COUNT")))
    scores = shown.filter(entry__in=entries).annotate(better=counted)
    ranked = {score.entry_id: Ranked(score.better + 1, score) for score in scores}
    return [Submission(entry, entry.job, ranked.get(entry.pk)) for entry in entries if entry.job]
