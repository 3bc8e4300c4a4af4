"""Translated titles for a release's labels and metrics."""

from collections.abc import Collection, Mapping

from django.utils.translation import get_language

from annotation.messages import translated
from exports.models import Publication, Release
from twinread.kinds.scorers import Metric
from twinread.leaderboard import Column
from twinread.taxonomy import Taxonomy


class ReleaseNames:
    """Titles from the taxonomy frozen with a release, since the project's may have changed."""

    def __init__(self, release: Release | Publication) -> None:
        frozen, language = release.facts["taxonomy"], get_language() or ""
        groups = Taxonomy.read(frozen).categories if frozen else ()
        self.categories = {group.id: Column(group.name_in(language)) for group in groups}
        self.labels = {
            label.id: Column(label.name_in(language), group.name_in(language) * (len(groups) > 1))
            for group in groups
            for label in group.labels
        }

    def label(self, id_: str) -> str:
        return self.labels.get(id_, Column(id_)).title


def order_columns(ids: Collection[str], known: Mapping[str, Column]) -> dict[str, Column]:
    """Return a column for each id: known ids in their own order, then the others by id."""
    unknown = {id_: Column(id_) for id_ in sorted(ids) if id_ not in known}
    return {id_: column for id_, column in known.items() if id_ in ids} | unknown


def metric_column(metric: Metric) -> Column:
    return Column(translated(metric.title), translated(metric.heading))
