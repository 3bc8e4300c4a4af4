"""Every read of a project's data starts here, where the viewer's role is applied."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.core.exceptions import PermissionDenied
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from accounts.models import User
from annotation.db import compiled
from annotation.images.visibility import Audience, visible_to
from annotation.models import Assignment, Item, Membership, Project, Role
from annotation.stages.base import STAGES, Stage


@dataclass(frozen=True)
class Access:
    """A person's roles and languages in a project."""

    project: Project
    user: User
    roles: frozenset[str]
    languages: tuple[str, ...]
    admitted: bool
    """Whether they have passed the entry test, or need not take one."""
    max_tasks: int | None = None
    completion_code: str = ""
    completion_url: str = ""

    @property
    def is_lead(self) -> bool:
        return Role.LEAD in self.roles

    @property
    def may_read_releases(self) -> bool:
        return not self.roles.isdisjoint(RELEASE_READERS)

    @property
    def release_audience(self) -> Audience:
        """Return the audience as which this person sees the images of a release."""
        return Audience.LEAD if self.is_lead else Audience.RESEARCHER

    def is_admitted_to(self, stage: Stage) -> bool:
        """Return whether the person may get work at a stage. An archived project gives none."""
        return not self.project.is_archived and (self.admitted or not stage.needs_entry_test)

    def require(self, *roles: Role) -> None:
        """Refuse someone who has none of `roles`."""
        if roles and self.roles.isdisjoint(roles):
            titles = ", ".join(str(role.label) for role in roles)
            raise PermissionDenied(_("This needs one of these roles: %s.") % titles)

    def items(self) -> QuerySet[Item]:
        """Return all images for a lead; for others, those that they were given and may see."""
        items = self.project.items.select_related("image")
        return items if self.is_lead else items.filter(_given_to(self.user.pk))

    def get_item(self, key: str) -> Item:
        """Return the one of `items` that has this key, or raise 404."""
        for item in _item(self.project.pk, key, self.user.pk, is_lead=self.is_lead):
            item.project = self.project
            return item
        raise Http404


RELEASE_READERS = (Role.LEAD, Role.RESEARCHER)


def get_project_access(user: User, slug: str, *roles: Role) -> Access:
    """Return a person's access to a project, and check that they have one of `roles`.

    An outsider gets 404, as if the project did not exist. A member without the role gets 403.
    """
    return _require_access(user, _membership_by_slug(user.pk, slug), roles, slug=slug)


def accesses(user: User) -> list[Access]:
    """Return a person's access to each of their projects."""
    memberships = {membership.project_id: membership for membership in user.memberships.all()}
    projects = (
        Project.objects.all() if user.is_admin else Project.objects.filter(pk__in=memberships)
    )
    projects = projects.exclude(status=Project.Status.DELETING)
    return [_access(user, project, memberships.get(project.pk)) for project in projects]


def members_of(project: Project) -> list[Access]:
    memberships = project.memberships.select_related("user").order_by("user__username")
    return [_access(membership.user, project, membership) for membership in memberships]


def own_assignment(user: User, assignment_id: int) -> tuple[Access, Assignment]:
    """Return the user's own assignment. Another person's gives 404, as a missing one does."""
    for assignment in _assignment(assignment_id, user.pk):
        project, roles = assignment.project_id, STAGES[assignment.stage].roles
        access = _require_access(user, _membership(user.pk, project), roles, pk=project)
        assignment.project = access.project
        return access, assignment
    raise Http404


def may_create_projects(user: User) -> bool:
    return user.is_admin or any(
        Role.LEAD in membership.roles for membership in user.memberships.all()
    )


def _require_access(
    user: User, found: list[Membership], roles: Sequence[Role], **project_lookup: object
) -> Access:
    membership = next(iter(found), None)
    if membership is None and not user.is_admin:
        raise Http404
    project = membership.project if membership else get_object_or_404(Project, **project_lookup)
    if project.status == Project.Status.DELETING:
        raise Http404
    access = _access(user, project, membership)
    access.require(*roles)
    return access


def _access(user: User, project: Project, membership: Membership | None) -> Access:
    roles, languages = (membership.roles, membership.languages) if membership else ([], [])
    if user.is_admin:
        roles = [*roles, Role.LEAD]
    admitted = (
        not project.pass_mark or Role.LEAD in roles or bool(membership and membership.admitted)
    )
    terms = {name: getattr(membership, name) for name in Membership.TERMS} if membership else {}
    return Access(project, user, frozenset(roles), tuple(languages), admitted, **terms)


def _given_to(user: int) -> Q:
    given = Assignment.objects.filter(subject__item=OuterRef("pk"), holder=user)
    return Exists(given) & visible_to(Audience.TEAM)


@compiled
def _item(project: int, key: str, user: int, *, is_lead: bool) -> QuerySet[Item]:
    items = Item.objects.filter(project=project, key=key).select_related("image")
    return items if is_lead else items.filter(_given_to(user))


@compiled
def _membership(user: int, project: int) -> QuerySet[Membership]:
    return Membership.objects.filter(user=user, project=project).select_related("project")


@compiled
def _membership_by_slug(user: int, slug: str) -> QuerySet[Membership]:
    return Membership.objects.filter(user=user, project__slug=slug).select_related("project")


@compiled
def _assignment(pk: int, holder: int) -> QuerySet[Assignment]:
    own = Assignment.objects.filter(pk=pk, holder=holder)
    return own.select_related("subject__item__image")
