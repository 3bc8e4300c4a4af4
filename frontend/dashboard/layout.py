"""Which panels a project has, and where they stand."""

from collections import Counter
from functools import cached_property

from django.utils import timezone

from adjudication.releasable import Hold
from adjudication.stats.overview import Annotator, Overview
from adjudication.stats.progress import expected_finish, workloads
from annotation.models import Project
from frontend.common.display import Wording
from frontend.dashboard import attention, contents, progress
from frontend.dashboard.agreement import AgreementPanels
from frontend.dashboard.panel import WHOLE, Panel
from study.balance import standings

MOST_PEOPLE = 30


class Board:
    def __init__(self, words: Wording, states: Counter[str], overview: Overview) -> None:
        self._words, self._agreement = words, AgreementPanels(words, overview)
        self.overview, today = overview, timezone.localdate()
        self.loads = workloads(words.project, states, overview.effort, overview.report["agreement"])
        self.finish = expected_finish(self.loads, today)
        self.is_finished = not (states[Hold.FLAGGED] or any(load.left for load in self.loads))
        self.has_kappa = overview.report["kappa"]["value"] is not None
        self.has_decisions = any(one.upheld["n"] for one in overview.annotators)
        self.tiles = self._agreement.tiles()
        self.caveats = list(attention.caveats(words, overview))

        self.progress = progress.progress(words, states)
        self.stages = progress.stages(self.loads, today)
        self.pace = progress.pace(words, overview)
        self.annotators = progress.annotators(words, overview)
        self.headline = self._agreement.headline()
        self.over_time = self._agreement.over_time()

    @cached_property
    def details(self) -> list[Panel]:
        return _in_rows(self._details() if self.overview.report["items"] else [])

    @cached_property
    def study(self) -> list[Panel]:
        targets = standings(self._words.project, self.overview.profiles)
        panels = [contents.shortfall(self._words, targets)] if targets else []
        if self.overview.rounds:
            panels.append(self._agreement.by_round())
        if self.overview.guidelines:
            panels.append(self._agreement.by_guideline())
        only_imported = self.overview.imported and not self.overview.report["items"]
        if only_imported and self._words.project.taxonomy:
            panels.append(contents.gold_labels(self._words, self.overview))
        return _in_rows(panels)

    def people(self) -> list[tuple[Annotator, bool]]:
        """The lowest agreement first, each with whether it is clearly below the rest."""
        weak = {one.name for one in self.overview.weak_annotators}

        def need(one: Annotator) -> tuple[bool, bool, float]:
            agreement = one.report["agreement"]
            return one.name not in weak, agreement is None, agreement or 0

        ranked = sorted(self.overview.annotators, key=need)
        return [(one, one.name in weak) for one in ranked[:MOST_PEOPLE]]

    def panel(self, name: str) -> Panel | None:
        fixed = [self.progress, self.stages, self.pace, self.annotators, self.headline]
        panels = [*fixed, self.over_time, *self.study, *self.details]
        return next((panel for panel in panels if panel.name == name), None)

    def _details(self) -> list[Panel]:
        words, overview, project = self._words, self.overview, self._words.project
        scheme = project.kind.scheme(project.taxonomy)
        drops = project.on_disagreement == Project.OnDisagreement.DROP
        drops |= overview.losses.differences > 0
        panels = [self._agreement.by_pair(), self._agreement.by_language()]
        if len(project.kind.causes) > 1:
            # Where every dispute was dropped, the two would say the same.
            if not drops or overview.causes != overview.losses.by_cause:
                panels.append(contents.causes(words, overview))
            if drops:
                panels.append(contents.dropped_by_cause(words, overview))
        if drops and project.taxonomy:
            panels.append(contents.dropped_by_label(words, overview))
        if scheme.categories:
            panels.append(self._agreement.confusion())
        # With a choice of two, each one's κ is the project's.
        if len(scheme.categories) > 2 * scheme.exclusive:
            panels.append(self._agreement.by_label())
        if project.taxonomy:
            panels.append(contents.gold_labels(words, overview))
        return panels


def _in_rows(panels: list[Panel]) -> list[Panel]:
    """Of two. One that would stand alone takes the whole row."""
    alone = None
    for panel in panels:
        if alone and panel.is_wide:
            alone.width = WHOLE
        alone = None if alone or panel.is_wide else panel
    if alone:
        alone.width = WHOLE
    return panels
