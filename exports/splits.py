"""Putting a project's images in splits. Near-duplicates always go together."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby

from django.db.models import Count
from django.utils.translation import gettext_lazy as _

from accounts.models import User
from adjudication.models import Gold
from annotation import jobs
from annotation.db.pacing import write_batches
from annotation.images.near_duplicates import near_duplicate_groups
from annotation.jobs.arguments import Arguments
from annotation.models import Job, Project
from annotation.queue.reservations import exclusive
from study.bulk import pack_ids, unpack_ids
from twinread.errors import Message
from twinread.item_details import split_name
from twinread.splits import Candidate, draw_splits, read_shares


class SplitArguments(Arguments, frozen=True):
    """Either `shares` and `seed` for a draw, or the images to move and their `split`."""

    shares: dict[str, float] = {}
    seed: int = 0
    packed_ids: str = ""
    split: str = ""


def start_draw(project: Project, shares: str, seed: int, by: User | None = None) -> Job:
    """Return the job that divides the images without a split. The caller must send or run it."""
    arguments = SplitArguments(shares=read_shares(shares), seed=seed)
    return jobs.new_job(project, SPLIT, arguments, shares, by)


def start_move(project: Project, ids: Sequence[int], split: str, by: User | None = None) -> Job:
    """Return the job that moves images to a split, or with "" out of theirs. `ids` are sorted."""
    arguments = SplitArguments(packed_ids=pack_ids(ids), split=split_name(split))
    return jobs.new_job(project, SPLIT, arguments, arguments.split, by)


def count_by_split(project: Project) -> dict[str, int]:
    """Count the images in each split. Those without one are under ""."""
    return dict(sorted(project.items.values_list("split").annotate(Count("pk")).order_by()))


def _work(job: Job, arguments: SplitArguments, progress: jobs.Progress) -> jobs.Report:
    project = job.project
    with exclusive(project, progress):  # So that no release holds half of the change.
        groups = near_duplicate_groups(project)
        rows = project.items.values_list("pk", "key", "language", "split")
        known = [row for row in rows if row[1] in groups]  # An image may have arrived meanwhile.
        if arguments.shares:
            categories = _rarest_categories(project)
            candidates = [
                Candidate(key, groups[key], (language, categories.get(pk, "")), split)
                for pk, key, language, split in known
            ]
            splits = draw_splits(candidates, arguments.shares, arguments.seed)
        else:
            chosen = set(unpack_ids(arguments.packed_ids))
            moved = {groups[key] for pk, key, *_rest in known if pk in chosen}
            splits = {key: arguments.split for key, group in groups.items() if group in moved}
        _save(project, splits, progress)
    sizes = Counter(groups[key] for key in splits)
    return jobs.Report(
        Message(
            "Images changed: %(count)s. Kept together with a near-duplicate: %(grouped)s.",
            count=len(splits),
            grouped=sum(size for size in sizes.values() if size > 1),
        )
    )


def _rarest_categories(project: Project) -> dict[int, str]:
    """Return the rarest category in each image's gold. With one category, labels stand for them."""
    kind, groups = project.kind, project.taxonomy.categories if project.taxonomy else ()
    category_of = {x.id: group.id for group in groups for x in group.labels if len(groups) > 1}
    golds = Gold.objects.current().filter(item__project=project).values_list("item", "body")
    found = {
        pk: {category_of.get(x, x) for part in body[kind.field] for x in kind.labels_of(part)}
        for pk, body in golds.iterator()
    }
    uses = Counter(category for categories in found.values() for category in categories)
    return {
        pk: min(categories, key=lambda name: (uses[name], name), default="")
        for pk, categories in found.items()
    }


def _save(project: Project, splits: Mapping[str, str], progress: jobs.Progress) -> None:
    def save(keys: list[str]) -> int:
        groups = groupby(keys, splits.__getitem__)
        return sum(project.items.filter(key__in=list(g)).update(split=split) for split, g in groups)

    done = 0
    for count in write_batches(sorted(splits, key=splits.__getitem__), save):
        progress.report(done := done + count, len(splits))


SPLIT = jobs.JobType("split", _("Put images in splits"), SplitArguments, _work)
