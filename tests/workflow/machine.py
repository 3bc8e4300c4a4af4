"""A project in which people take random steps, with the invariants checked after each."""

from collections import Counter
from contextlib import suppress
from random import Random

from annotation.stages.base import STAGES
from study.plan import change_plan
from tests.support.factories import make_project, signed_in
from tests.workflow.counts import assert_counts_equal_lists
from tests.workflow.expected import ExpectedState
from tests.workflow.invariants import Invariants
from tests.workflow.leads import ROLES, LeadSteps
from tests.workflow.workers import WorkerSteps
from twinread.errors import InputError

_WEIGHTS = {
    "work": 110,
    "open_and_leave": 10,
    "ask": 4,
    "answer_from_an_old_tab": 10,
    "revise": 20,
    "revise_under_later_work": 14,
    "revise_the_note": 3,
    "save_draft": 3,
    "skip": 3,
    "flag": 3,
    "read_recent": 4,
    "wait": 2,
    "add_images": 8,
    "hire": 3,
    "admit": 3,
    "remove_or_return_member": 1,
    "exclude": 1.5,
    "return_images": 7,
    "keep": 2,
    "look_at_answers": 1,
    "start_or_close_pilot": 2,
    "start_or_stop_round": 3,
    "add_practice": 3,
    "correct_or_retire_practice": 1,
    "send_gold_back": 3,
    "send_suspects": 3,
    "release": 2,
    "read_the_pages": 0.6,
}
_OWN_WEIGHTS = {
    "corrections": {"relabel": 2},
    "regions": {"write_question": 10, "withdraw_question": 1},
}
_LEADS_TO = {
    "pilot": ["start_or_close_pilot"],
    "known": ["add_practice"],
    "entry": ["add_practice", "hire"],
    "practice": ["add_practice", "hire", "admit"],
    "check": ["send_gold_back"],
    "recheck": ["send_suspects"],
    "baseline": ["release", "hire"],
    "baseline-questions": ["release", "hire"],
}
STAGES_OF = {
    "corrections": set(STAGES) - {"review", "baseline-questions"},
    "regions": set(STAGES) - {"transcribe", "proofread", "baseline"},
}


class Workflow(ExpectedState, WorkerSteps, LeadSteps, Invariants):
    def __init__(self, kind, seed):
        super().__init__()
        self.rng, self.stages = Random(seed), STAGES_OF[kind] - {"practice"}
        self.weights = _WEIGHTS | _OWN_WEIGHTS[kind]
        self.project = make_project(kind, images=3)
        change_plan(self.project, screens=True, practice_every=3, has_oracle=kind == "corrections")
        self.users, self.apis, self.members = {}, {}, set()
        for name in ("ann", "bo", "cy", "di", "ed"):
            self.join(name, *ROLES)
        self.join("lead", "lead", "annotator")
        self.lead = self.users["lead"]
        self.answered, self.revised, self.valid_golds = Counter(), Counter(), set()

    def unreached(self):
        """The stages that lack an answer, or a revision where there can be one."""
        stages = STAGES_OF[self.project.kind_name]
        return (stages - set(self.answered)) | (stages - set(self.revised) - {"entry"})

    def choose_step(self):
        """Steps that lead to a stage are likelier until it has been reached."""
        weights = dict(self.weights)
        for name in {name for stage in self.unreached() for name in _LEADS_TO.get(stage, ())}:
            weights[name] *= 3
        return self.rng.choices(list(weights), list(weights.values()))[0]

    def take_step(self, name):
        with suppress(InputError):
            getattr(self, name)()

    def read_the_pages(self):
        # Lists by label hide some images from a lead who annotates.
        membership = self.project.memberships.filter(user=self.lead)
        roles = membership.get().roles
        membership.update(roles=["lead"])
        assert_counts_equal_lists(signed_in(self.lead), self.project, self.rng)
        membership.update(roles=roles)
        self.looked |= {("lead", pk) for pk in self.project.items.values_list("pk", flat=True)}

    def people_for(self, stage):
        """Those who have the role. Some stages need people who have not worked on the images."""
        newcomers = sorted(name for name in self.members if name.startswith("new"))
        team = sorted(self.members - {"lead", *newcomers})
        if stage in ("entry", "practice") or stage.startswith("baseline"):
            return newcomers[-3:] or team
        return {"known": ["lead"], "check": [*team, "lead"]}.get(
            stage, [*team, "lead", *newcomers[-1:]] if stage == "annotate" else team
        )
