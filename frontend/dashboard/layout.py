"""Chooses the panels of a project's dashboard, and their order."""

from functools import cached_property

from django.utils import timezone

from adjudication.releasable import Hold
from adjudication.stats.freshness import Figures
from adjudication.stats.overview import Annotator
from adjudication.stats.progress import expected_finish, workloads
from annotation.models import Project
from frontend.common.display import ProjectDisplay
from frontend.dashboard import attention, contents, progress, suggestions
from frontend.dashboard.agreement import AgreementPanels
from frontend.dashboard.panel import FULL_WIDTH, Panel
from study.balance import target_progress

MAX_ANNOTATORS_SHOWN = 30


class Dashboard:
    """Everything that the dashboard page shows."""

    def __init__(self, display: ProjectDisplay, figures: Figures) -> None:
        self._figures, states, overview = figures, figures.states, figures.overview
        self._display, self._agreement = display, AgreementPanels(display, overview)
        self.overview, today = overview, timezone.localdate()
        self.loads = workloads(
            display.project, states, overview.effort, overview.report["agreement"]
        )
        self.finish = expected_finish(self.loads, today)
        self.is_finished = not (states[Hold.FLAGGED] or any(load.left for load in self.loads))
        self.has_kappa = overview.report["kappa"]["value"] is not None
        self.has_decisions = any(annotator.upheld["n"] for annotator in overview.annotators)
        self.tiles = self._agreement.tiles()
        self.next_steps = list(attention.list_next_steps(display, states))
        self.caveats = list(attention.list_caveats(display, overview))

        self.progress = progress.progress(display, states)
        self.stages = progress.stages(self.loads, today)
        self.pace = progress.pace(display, overview)
        self.annotators = progress.annotators(display, overview)
        self.headline = self._agreement.headline()
        self.suggestion_groups = suggestions.titled_groups(overview)
        self.suggestions = suggestions.suggestions(overview)
        self.over_time = self._agreement.over_time()

    @cached_property
    def details(self) -> list[Panel]:
        return _fill_rows(self._details() if self.overview.report["items"] else [])

    @cached_property
    def study(self) -> list[Panel]:
        targets = target_progress(self._display.project, self._figures)
        panels = [contents.shortfall(self._display, targets)] if targets else []
        if self.overview.rounds:
            panels.append(self._agreement.by_round())
        if self.overview.guidelines:
            panels.append(self._agreement.by_guideline())
        only_imported = self.overview.imported and not self.overview.report["items"]
        if only_imported and self._display.project.taxonomy:
            panels.append(contents.gold_labels(self._display, self.overview))
        return _fill_rows(panels)

    def people(self) -> list[tuple[Annotator, bool]]:
        """Return (annotator, whether clearly below the rest) pairs, lowest agreement first."""
        weak = {annotator.name for annotator in self.overview.weak_annotators}

        def sort_key(annotator: Annotator) -> tuple[bool, bool, float]:
            agreement = annotator.report["agreement"]
            return annotator.name not in weak, agreement is None, agreement or 0

        ranked = sorted(self.overview.annotators, key=sort_key)
        return [(annotator, annotator.name in weak) for annotator in ranked[:MAX_ANNOTATORS_SHOWN]]

    def panel(self, name: str) -> Panel | None:
        fixed = [self.progress, self.stages, self.pace, self.annotators, self.headline]
        fixed += [self.suggestions] * bool(self.suggestion_groups)
        panels = [*fixed, self.over_time, *self.study, *self.details]
        return next((panel for panel in panels if panel.name == name), None)

    def _details(self) -> list[Panel]:
        display, overview, project = self._display, self.overview, self._display.project
        scheme = project.kind.scheme(project.taxonomy)
        drops = project.on_disagreement == Project.OnDisagreement.DROP
        drops |= overview.losses.differences > 0
        panels = [self._agreement.by_pair(), self._agreement.by_language()]
        if len(project.kind.causes) > 1:
            # If every dispute was dropped, the two panels of causes would be identical.
            if not drops or overview.causes != overview.losses.by_cause:
                panels.append(contents.causes(display, overview))
            if drops:
                panels.append(contents.dropped_by_cause(display, overview))
        if drops and project.taxonomy:
            panels.append(contents.dropped_by_label(display, overview))
        if scheme.categories:
            panels.append(self._agreement.confusion())
        # With two exclusive labels, each label's κ equals the project's.
        if len(scheme.categories) > 2 * scheme.exclusive:
            panels.append(self._agreement.by_label())
        if project.taxonomy:
            panels.append(contents.gold_labels(display, overview))
        return panels


def _fill_rows(panels: list[Panel]) -> list[Panel]:
    """Lay panels out two to a row, and widen any panel that would be alone in its row."""
    unpaired = None
    for panel in panels:
        if unpaired and panel.is_wide:
            unpaired.width = FULL_WIDTH
        unpaired = None if unpaired or panel.is_wide else panel
    if unpaired:
        unpaired.width = FULL_WIDTH
    return panels
