"""Publishing a release: preparing its public copy, making that public, and taking it down."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from accounts import audit
from accounts.models import User
from annotation import jobs
from annotation.images.near_duplicates import near_duplicate_groups
from annotation.images.visibility import Audience
from annotation.jobs.arguments import Arguments
from annotation.messages import restored, stored
from annotation.models import Job, Project
from exports.delivery import opened
from exports.hidden_images import count_hidden
from exports.models import Publication, Release
from exports.public_copy import PublicCopy
from exports.release_index import is_large
from exports.releases import store_text_files
from exports.signals import public_copy_written
from exports.withdrawal import delete_text_files, end_publications
from twinread.converters import hosted_record
from twinread.errors import InputError, Message, Problem
from twinread.formats.authors_sections import SECTIONS, written
from twinread.item_details import split_name
from twinread.rights import is_known

MAX_DAILY_LIMIT = 1000


class PublishArguments(Arguments, frozen=True):
    preview: bool = False


def start_publishing(
    release: Release,
    hide: Sequence[str] | None = None,
    by: User | None = None,
    *,
    daily_limit: int | None = None,
    preview: bool = False,
) -> Publication:
    """Return a new publication, whose `job` the caller must send or run.

    The job writes the public copy and, unless it is a `preview`, publishes it in place of any
    earlier one. Without `hide`, the splits of `hidden_by_default` stay hidden.
    """
    release.require_not_withdrawn()
    project = release.project
    hidden = hidden_by_default(release) if hide is None else sorted(set(map(split_name, hide)))
    if not is_large(release):
        _require_publishable(release, hidden)
    with transaction.atomic():
        project.lock()
        end_publications(release.publications.filter(published_at=None))
        if daily_limit is None:
            daily_limit = current_daily_limit(project)
        job = jobs.new_job(project, PUBLISH, PublishArguments(preview=preview), release.version, by)
        return release.publications.create(job=job, hidden_splits=hidden, daily_limit=daily_limit)


def hidden_by_default(release: Release) -> list[str]:
    """Return the splits that a published version or a preview hides, or the last one published."""
    copies = Publication.objects.filter(release__project=release.project_id)
    last = copies.exclude(published_at=None).order_by("-published_at").values("pk")[:1]
    relevant = copies.filter(Q(ended_at=None) | Q(pk__in=last))
    return sorted(set().union(*relevant.values_list("hidden_splits", flat=True)))


def current_daily_limit(project: Project) -> int:
    published = Publication.objects.filter(release__project=project, published_at__isnull=False)
    limit = published.values_list("daily_limit", flat=True).first()
    return Publication.DEFAULT_DAILY_LIMIT if limit is None else limit


@transaction.atomic
def publish(publication: Publication, by: User | None = None) -> None:
    """Make a prepared copy public, in place of the release's earlier one."""
    release = publication.release
    release.project.lock()
    row = release.publications.with_files().filter(pk=publication.pk)
    if not row.exists():
        raise InputError(Message("This preview has been replaced. Look at the new one first."))
    if row.filter(published_at=None).exists():
        end_publications(release.publications.filter(published_at__isnull=False))
        row.update(published_at=timezone.now())
        slug, hidden = release.project.slug, publication.hidden_splits
        audit.record(audit.Event.PUBLISHED, by, slug, release.version, hidden_splits=hidden)


@transaction.atomic
def unpublish(release: Release, by: User | None = None) -> None:
    """Take a release's page and downloads down, and stop any job that would publish it."""
    release.project.lock()
    was_public = release.publications.live().exists()
    if not (was_public or release.publications.filter(ended_at=None).exists()):
        raise InputError(Message("Version %(version)s is not published.", version=release.version))
    end_publications(release.publications.all())
    if was_public:
        audit.record(audit.Event.UNPUBLISHED, by, release.project.slug, release.version)


def warnings_of(publication: Publication) -> list[Message]:
    return [restored(warning) for warning in publication.warnings]


def _require_publishable(release: Release, hidden: Sequence[str]) -> None:
    frozen = opened(release)
    if hidden:
        splits = {item["split"] for item in frozen.items() if "split" in item}
        if absent := [name for name in hidden if name not in splits]:
            raise InputError(
                Message(
                    "This version has no split “%(split)s”. Its splits: %(splits)s. Splits that "
                    "are set after a freeze need a new version.",
                    split=absent[0],
                    splits=", ".join(sorted(splits)[:20]) or "–",
                )
            )
    if count := release.facts["rights"]["unknown_licence"]:
        unknown = (item for item in frozen.items() if not is_known(item.get("licence", "")))
        raise InputError(
            Message(
                "Images whose licence is unknown: %(count)s. Set their licences or exclude them, "
                "and freeze a new version.",
                count=count,
            ),
            *(
                Problem(f"{item['name']} ({item['id']})", Message("Its licence is unknown."))
                for item in islice(unknown, jobs.MAX_PROBLEMS - 1)
            ),
        )


def _work(job: Job, arguments: PublishArguments, progress: jobs.Progress) -> jobs.Report:
    publication = Publication.objects.select_related("release__project").filter(job=job).first()
    if publication is None:
        raise progress.Stopped
    release = publication.release
    release.require_not_withdrawn()
    if count := count_hidden(release, Audience.PUBLIC):
        raise InputError(
            Message(
                "Images of this version that are now flagged for personal details or withheld: "
                "%(count)s. Reply to the flags, or freeze a new version.",
                count=count,
            )
        )
    if not publication.folder:
        _require_publishable(release, publication.hidden_splits)
        _write_copy(publication, progress)
    public_copy_written.send(Publication, publication=publication)
    if arguments.preview:
        return jobs.Report(Message("The preview is ready. Nothing new is public yet."))
    with transaction.atomic():
        release.project.lock()
        progress.report(1, 1)
        publish(publication, job.author)
    hidden = ", ".join(publication.hidden_splits)
    return jobs.Report(
        Message("It is public. Splits whose answers are hidden: %(splits)s.", splits=hidden)
        if hidden
        else Message("It is public, with all of its answers.")
    )


def _write_copy(publication: Publication, progress: jobs.Progress) -> None:
    release, job = publication.release, progress.attempt.get()
    copy = PublicCopy(release, publication.hidden_splits)
    # Each attempt has its own folder, so that one which was presumed dead overwrites nothing.
    publication.folder = f"releases/{job.claim}"
    with TemporaryDirectory() as temporary:
        publication.facts = copy.write(Path(temporary), progress)
        publication.checksum = store_text_files(Path(temporary), publication.folder)
    try:
        download = f"{settings.SITE_URL}/api/v1/benchmarks/{job.project.slug}/{release.version}"
        record = hosted_record(opened(publication), f"{download}/download?format=croissant")
        publication.croissant = json.dumps(record, ensure_ascii=False, indent=2)
        publication.examples, publication.open_ids = copy.examples(), " ".join(copy.open_ids)
        publication.warnings = list(map(stored, _list_warnings(publication, copy)))
        with transaction.atomic():
            release.project.lock()
            progress.report(1, 1)
            publication.save()
    except BaseException:
        delete_text_files(publication)
        raise


def _list_warnings(publication: Publication, copy: PublicCopy) -> Iterator[Message]:
    project, hidden = publication.release.project, set(copy.hidden_ids)
    published = Publication.objects.filter(release__project=project, published_at__isnull=False)
    exposed: dict[str, set[str]] = {}
    for version, listed in published.values_list("release__version", "open_ids").iterator(1):
        exposed.setdefault(version, set()).update(hidden.intersection(listed.split()))
    for version, ids in exposed.items():
        if ids:
            yield Message(
                "Hidden images whose answers have already been public, in version %(version)s: "
                "%(count)s. People may have copies.",
                version=version,
                count=len(ids),
            )
    open_ids = set(copy.open_ids)
    for other in published.live().exclude(hidden_splits=[]):
        if count := sum("hidden" in i and i["id"] in open_ids for i in opened(other).items()):
            yield Message(
                "Images whose answers version %(version)s hides, and this one shows: %(count)s.",
                version=other.release.version,
                count=count,
            )
    if hidden:
        groups = near_duplicate_groups(project)
        shown = {groups[id_] for id_ in open_ids if id_ in groups}
        if count := sum(groups.get(id_) in shown for id_ in hidden):
            yield Message(
                "Hidden images with a near-duplicate in an open split: %(count)s.", count=count
            )
    if copy.dropped_questions:
        yield Message(
            "Questions that are left out and not scored, since they quote a hidden answer: "
            "%(count)s.",
            count=copy.dropped_questions,
        )
    if copy.dropped_attributions:
        yield Message(
            "Hidden images whose source or URL is left out, since it quotes their answer: "
            "%(count)s. Check whether their licence requires it.",
            count=copy.dropped_attributions,
        )
    required = [name for name, section in SECTIONS.items() if section.is_required]
    if count := sum(not written(publication.facts, name) for name in required):
        yield Message(
            "Sections of the datasheet that NeurIPS requires and that are empty: %(count)s.",
            count=count,
        )


def _forget_unwritten(job: Job) -> None:
    Publication.objects.filter(job=job, folder="").delete()


PUBLISH = jobs.JobType(
    "publish", _("Prepare a public copy"), PublishArguments, _work, _forget_unwritten
)
