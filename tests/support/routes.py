"""Who may use each route, and a way to visit them all on a populated site."""

import re
from contextlib import contextmanager, nullcontext
from functools import cached_property
from typing import NamedTuple

from django.conf import settings
from django.db import connection, transaction
from django.test import Client
from django.urls import URLResolver, get_resolver

from accounts.tokens import issue_token
from evaluation.leaderboard import scorer_name
from questions.models import Question
from tests.support.factories import signed_in
from tests.support.populated import SLUG

NOBODY = frozenset()
ADMINS = frozenset({"admin"})
LEADS = ADMINS | {"lead"}
READERS = LEADS | {"researcher"}
ANNOTATORS, ADJUDICATORS, REVIEWERS = {"annotator"}, {"adjudicator"}, {"reviewer"}
MEMBERS = READERS | ANNOTATORS | ADJUDICATORS | REVIEWERS
ACCOUNTS = MEMBERS | {"outsider", "participant"}
ANYBODY = ACCOUNTS | {"anonymous"}

METHODS = ("get", "post", "put", "patch", "delete")


class Rule(NamedTuple):
    get: frozenset = NOBODY
    post: frozenset = NOBODY
    put: frozenset = NOBODY
    patch: frozenset = NOBODY
    delete: frozenset = NOBODY
    hidden: bool = False
    """Whether a member who is refused gets 404, and so cannot tell that the thing exists."""
    sent: dict | None = None
    """The query or body without which the route decides nothing."""


def form(people):
    return Rule(get=people, post=people)


def under(prefix, rules):
    return {prefix + route: rule for route, rule in rules.items()}


_PAGES_OF_A_PROJECT = {
    "": Rule(MEMBERS),
    "/annotate": Rule(ANNOTATORS),
    "/screen": Rule(ANNOTATORS),
    "/pilot": Rule(ANNOTATORS),
    "/entry": Rule(ANNOTATORS),
    "/baseline": Rule(ANNOTATORS),
    "/baseline-questions": Rule(ANNOTATORS),
    "/adjudicate": Rule(ADJUDICATORS),
    "/check": Rule(LEADS | ADJUDICATORS),
    "/recheck": Rule(ADJUDICATORS),
    "/review": Rule(REVIEWERS),
    "/transcribe": Rule(REVIEWERS),
    "/proofread": Rule(REVIEWERS),
    "/known": Rule(LEADS),
    "/collect": form(MEMBERS),
    "/jobs/{job_id}": form(LEADS),
    "/dashboard": Rule(LEADS),
    "/dashboard/{name}": Rule(LEADS),
    "/dashboard/{name}.csv": Rule(LEADS),
    "/dashboard/{name}.svg": Rule(LEADS),
    "/images": Rule(LEADS),
    "/images/selected": form(LEADS),
    "/images/{key}": Rule(LEADS),
    "/images/{key}/next": Rule(LEADS),
    "/images/{key}/previous": Rule(LEADS),
    "/images/{key}/correct": form(LEADS),
    "/images/{key}/open": Rule(post=LEADS),
    "/images/{key}/exclude": Rule(post=LEADS),
    "/images/{key}/return": Rule(post=LEADS),
    "/images/{key}/relabel": Rule(post=LEADS),
    "/images/{key}/black-out": form(LEADS),
    "/images/{key}/erase": form(LEADS),
    "/questions": form(LEADS),
    "/questions/choose": Rule(post=LEADS),
    "/questions/prompts": form(LEADS),
    "/questions/{question_id}": form(LEADS),
    "/study": form(LEADS),
    "/study/rounds": Rule(LEADS),
    "/study/rounds/{number}/stop": Rule(post=LEADS),
    "/study/rounds/pilots/{number}": form(LEADS),
    "/study/rounds/pilots/{number}/{key}": form(LEADS),
    "/study/rounds/remove-pilot/{number}": form(LEADS),
    "/study/quality/remove/{use}": form(LEADS),
    "/study/balance": form(LEADS),
    "/study/balance/batches/{batch_id}": Rule(post=LEADS),
    "/study/quality": form(LEADS),
    "/study/quality/admit/{user_id}": Rule(post=LEADS),
    "/study/quality/retire/{key}": Rule(post=LEADS),
    "/study/quality/correct/{key}": Rule(post=LEADS),
    "/study/rights": Rule(LEADS),
    "/setup": form(LEADS),
    "/setup/answers": form(LEADS),
    "/setup/answers/{job_id}": form(LEADS),
    "/setup/suggestions": form(LEADS),
    "/setup/audit": Rule(LEADS),
    "/setup/members": form(LEADS),
    "/setup/members/recruit": form(LEADS),
    "/setup/members/{member_id}": form(LEADS),
    "/setup/invitations/{invitation_id}/revoke": Rule(post=LEADS),
    "/setup/taxonomy": form(LEADS),
    "/setup/guidelines": form(LEADS),
    "/setup/settings": form(LEADS),
    "/setup/tolerances": form(LEADS),
    "/setup/tolerances/{job_id}": form(LEADS),
    "/setup/archive": Rule(post=LEADS),
    "/setup/delete": form(LEADS),
    "/guidelines": Rule(MEMBERS),
    "/guidelines/pictures/{sha256}": Rule(MEMBERS),
    "/timesheet": Rule(LEADS),
    "/timesheet.csv": Rule(LEADS),
    "/releases": Rule(READERS, post=LEADS),
    "/releases/splits": form(LEADS),
    "/releases/datasheet": form(LEADS),
    "/releases/{version}/publish": form(LEADS),
    "/releases/{version}/preview": Rule(LEADS),
    "/releases/{version}/preview/download": Rule(LEADS),
    "/releases/{version}/images/{key}": Rule(READERS),
    "/runs": Rule(READERS, READERS, sent={"version": "1.0"}),
    "/runs/{run_id}": form(READERS),
    "/runs/{run_id}/status": Rule(READERS),
    "/leaderboard": Rule(READERS, sent={"version": "1.0"}),
    "/leaderboard/mistakes/{run_id}": Rule(READERS),
    "/leaderboard/{version}/{scorer}/{name}.{extension}": Rule(READERS),
    "/leaderboard/{version}/baselines": Rule(READERS, post=LEADS),
    "/leaderboard/{version}/baselines/{run_id}/close": Rule(post=LEADS),
    "/leaderboard/{version}/suspects": Rule(READERS, post=LEADS),
}

# The image in these addresses is the one that the annotator holds.
_API_OF_A_PROJECT = {
    "": Rule(MEMBERS, patch=LEADS),
    "/uploads": Rule(post=LEADS),
    "/images": Rule(post=LEADS),
    "/answers": Rule(post=LEADS),
    "/imported-names": form(LEADS),
    "/jobs": Rule(LEADS),
    "/members": form(LEADS),
    "/members/{name}": Rule(patch=LEADS, delete=LEADS),
    "/invitations": form(LEADS),
    "/invitations/{invitation_id}": Rule(delete=LEADS),
    "/models": Rule(READERS),
    "/drafts": Rule(post=LEADS),
    "/suggestions": Rule(post=LEADS, delete=LEADS),
    "/items/{key}": Rule(LEADS),
    "/items/{key}/open": Rule(post=LEADS),
    "/next": Rule(post=ANNOTATORS, sent={"stage": "annotate"}),
    "/recent": Rule(ANNOTATORS, sent={"stage": "annotate"}),
    "/guidelines": Rule(MEMBERS),
    "/items": Rule(LEADS),
    "/items/{key}/image": Rule(LEADS | ANNOTATORS, hidden=True),
    "/items/{key}/thumbnail": Rule(LEADS | ANNOTATORS, hidden=True),
    "/items/{key}/lookalike": Rule(LEADS | ANNOTATORS, hidden=True),
    "/agreement": Rule(LEADS),
    "/releases": Rule(READERS, post=LEADS),
    "/releases/{version}": Rule(READERS),
    "/releases/{version}/leaderboard": Rule(READERS),
    "/releases/{version}/publication": Rule(LEADS, LEADS, delete=LEADS),
    "/splits": form(LEADS),
    "/timesheet": Rule(LEADS),
    "/shared-links": Rule(post=LEADS),
    "/releases/{version}/download": Rule(READERS),
    "/releases/{version}/runs": form(READERS),
    "/releases/{version}/predictions": Rule(post=READERS),
    "/runs/{run_id}": Rule(READERS),
    "/runs/{run_id}/cancel": Rule(post=READERS),
    "/runs/{run_id}/predictions": Rule(READERS),
}

RULES = {
    **under("/projects/{slug}", _PAGES_OF_A_PROJECT),
    **under("/api/v1/projects/{slug}", _API_OF_A_PROJECT),
    "/api/v1/assignments/{assignment_id}/draft": Rule(put=ANNOTATORS, hidden=True),
    "/api/v1/assignments/{assignment_id}/renew": Rule(post=ANNOTATORS, hidden=True),
    "/api/v1/assignments/{assignment_id}/submit": Rule(post=ANNOTATORS, hidden=True),
    "/api/v1/assignments/{assignment_id}/skip": Rule(post=ANNOTATORS, hidden=True),
    "/api/v1/assignments/{assignment_id}/unskip": Rule(post=ANNOTATORS, hidden=True),
    "/api/v1/assignments/{assignment_id}/flag": Rule(post=ANNOTATORS, hidden=True),
    "/api/v1/projects": Rule(ACCOUNTS, post=LEADS | {"outsider"}),
    "/api/v1/jobs/{job_id}": Rule(LEADS, hidden=True),
    "/api/v1/jobs/{job_id}/cancel": Rule(post=LEADS, hidden=True),
    "/api/v1/benchmarks/{slug}/{version}/download": Rule(ANYBODY),
    "/api/v1/benchmarks/{slug}/{version}/leaderboard": Rule(ANYBODY),
    "/api/v1/benchmarks/{slug}/{version}/submissions": form(ACCOUNTS),
    "/benchmarks": Rule(ANYBODY),
    "/benchmarks/{slug}": Rule(ANYBODY),
    "/benchmarks/{slug}/{version}": Rule(ANYBODY),
    "/benchmarks/{slug}/{version}/croissant.json": Rule(ANYBODY),
    "/benchmarks/{slug}/{version}/examples/{key}": Rule(ANYBODY),
    "/benchmarks/{slug}/{version}/leaderboard/{scorer}.{extension}": Rule(ANYBODY),
    "/benchmarks/{slug}/{version}/submit": form(ACCOUNTS),
    "/sign-up": form(ANYBODY),
    "/participants": form(ADMINS),
    "/api/v1/schema": Rule(ANYBODY),
    "/": Rule(ACCOUNTS),
    "/new-project": form(LEADS | {"outsider"}),  # Who leads another project.
    "/account": form(ACCOUNTS),
    "/account/tokens/{token_id}/revoke": Rule(post=ACCOUNTS),
    "/people": form(ADMINS),
    "/people/{user_id}": Rule(post=ADMINS),
    "/audit": Rule(ADMINS),
    "/jobs": Rule(ADMINS),
    "/jobs/{job_id}/cancel": Rule(post=ADMINS),
    "/models": form(ADMINS),
    "/models/{model_id}": form(ADMINS),
    "/models/{model_id}/trial": form(ADMINS),
    "/invitations/{secret}": form(ANYBODY),
    "/sign-in": Rule(ANYBODY, ANYBODY, ANYBODY),
    "/sign-on/callback": Rule(ANYBODY),
    "/sign-out": Rule(post=ANYBODY),
    "/language": Rule(ANYBODY, ANYBODY, ANYBODY),
    "/catalog.js": Rule(ANYBODY),
    "/healthz": Rule(ANYBODY, ANYBODY, ANYBODY),
}


def routes(patterns=None, prefix="/"):
    """Every route that the site serves, written as in `RULES`."""
    for one in patterns if patterns is not None else get_resolver().url_patterns:
        route = prefix + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", str(one.pattern))
        yield from routes(one.url_patterns, route) if isinstance(one, URLResolver) else [route]


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


class Tour:
    """Requests that leave nothing behind. Each reply also has its `body` and its `queries`."""

    def __init__(self, site):
        self._site, self._client, self._logins = site, Client(), {"anonymous": (None, {})}
        self._client.raise_request_exception = False
        for name, user in site.people.items():
            session = signed_in(user).cookies[settings.SESSION_COOKIE_NAME].value
            self._logins[name] = session, {"Authorization": f"Token {issue_token(user)}"}

    def arguments(self, route):
        """Of things that exist."""
        particular = next((v for part, v in self._particular.items() if part in route), {})
        return self._arguments | particular

    def path(self, route, **instead):
        return route.format_map(self.arguments(route) | instead)

    def visit(self, name, route, method="get", sent=None, *, keep=False, **instead):
        """With a token on the API, and with a browser's login elsewhere."""
        client, (session, token), queries = self._client, self._logins[name], []
        path, sent = self.path(route, **instead), sent or RULES[route].sent or {}
        client.cookies.clear()
        if route.startswith("/api/"):
            options = {"headers": token}
            if method != "get" and not route.endswith(("/predictions", "/submissions")):
                options["content_type"] = "application/json"
        else:
            options = {}
            client.cookies.load({settings.SESSION_COOKIE_NAME: session} if session else {})

        def note(execute, sql, *rest):
            queries.append(sql)
            return execute(sql, *rest)

        with nullcontext() if keep else undone(), connection.execute_wrapper(note):
            reply = getattr(client, method)(path, sent, **options)
            reply.body, reply.queries = reply.getvalue(), queries
        return reply

    def pages(self):
        """Each route that can be read, with somebody who may read it."""
        return [(route, reader_of(rule)) for route, rule in RULES.items() if rule.get]

    @cached_property
    def _arguments(self):
        site, project = self._site, self._site.project
        question = project.questions.filter(state=Question.State.ACCEPTED).order_by("pk").first()
        return {
            "slug": SLUG,
            "key": site.gold[0].key,
            "version": site.release.version,
            "scorer": scorer_name(site.run),
            "name": "ranks",
            "extension": "csv",
            "number": 1,
            "use": "entry",
            "sha256": project.guideline_pictures.earliest("pk").image_id,
            "secret": site.secret,
            "assignment_id": site.assignment.pk,
            "batch_id": project.batches.earliest("pk").pk,
            "job_id": site.job.pk,
            "member_id": project.memberships.get(user=site.teams[0][0].user).pk,
            "model_id": site.models[0].pk,
            "invitation_id": project.projectinvitations.earliest("pk").pk,
            "question_id": question.pk if question else 0,
            "run_id": site.run.pk,
            "token_id": site.lead.tokens.earliest("pk").pk,
            "user_id": site.teams[0][0].user.pk,
        }

    @cached_property
    def _particular(self):
        """Where an argument's name means something else, by a part of the route."""
        site = self._site
        return {
            "/items/": {"key": site.assignment.item.key},
            "/members/": {"name": "reviewer"},
            "/dashboard/": {"name": "by-label"},
            "/retire/": {"key": site.gold[2].key},
            "/correct/": {"key": site.gold[2].key},
            "/answers/": {"job_id": site.preview.pk},
            "/tolerances/": {"job_id": site.tolerances.pk},
            "/stop": {"number": 2},
            "/close": {"run_id": site.baseline.pk},
        }


def reader_of(rule):
    return "lead" if "lead" in rule.get else min(rule.get)
