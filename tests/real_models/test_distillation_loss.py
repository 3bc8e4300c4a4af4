"""ArmorOCR's equations 8 to 11, against the same sums in plain Python."""

from math import exp, log

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tests.real_models.equations import direct_loss
from twinread.training._loss import distillation_loss
from twinread.training._spans import Role

ROLES = [Role.STRUCTURE, Role.ANALYSIS, Role.ANALYSIS, Role.STRUCTURE, Role.ANSWER, Role.STRUCTURE]


def logits(seed, tokens=6):
    random = torch.Generator().manual_seed(seed)
    return [(3 * torch.randn(tokens, 7, generator=random)).requires_grad_() for _ in range(2)]


def loss_of(student, teacher, roles=ROLES, beta=0.5, sharpness=1):
    return distillation_loss(student, teacher, torch.tensor(roles), beta=beta, sharpness=sharpness)


def test_a_worked_value():
    student, teacher = torch.tensor([[0.5, 0.5]] * 2).log(), torch.tensor([[0.9, 0.1]] * 2).log()
    jsd = (0.9 * log(9 / 7) + 0.1 * log(1 / 3) + 0.5 * log(5 / 7) + 0.5 * log(5 / 3)) / 2
    gate, kl = 1 / (1 + exp(log(0.5) - log(0.9))), 0.9 * log(1.8) + 0.1 * log(0.2)

    loss = loss_of(student, teacher, [Role.ANALYSIS, Role.ANSWER])

    assert loss.item() == pytest.approx((gate * jsd + kl) / (gate + 1), rel=1e-5)


@given(
    st.integers(0, 1000),
    st.lists(st.sampled_from(Role), min_size=1, max_size=8),
    st.floats(0.01, 0.99),
    st.floats(0, 8),
)
def test_it_equals_the_direct_computation(seed, roles, beta, sharpness):
    student, teacher = logits(seed, len(roles))
    expected = direct_loss(student.tolist(), teacher.tolist(), roles, beta, sharpness)

    assert loss_of(student, teacher, roles, beta, sharpness).item() == pytest.approx(
        expected, rel=1e-3, abs=1e-5
    )


def test_only_the_students_content_tokens_get_a_gradient():
    student, teacher = logits(1)

    loss_of(student, teacher).backward()

    assert student.grad.any(-1).tolist() == [role != Role.STRUCTURE for role in ROLES]
    assert teacher.grad is None


def test_the_gradient_is_that_of_the_sums_with_the_gates_held_still():
    student, teacher = logits(2)
    loss_of(student, teacher, beta=0.3, sharpness=2).backward()

    def nudged(row, column, by):
        moved = student.tolist()
        moved[row][column] += by
        return direct_loss(moved, teacher.tolist(), ROLES, 0.3, 2, gated_by=student.tolist())

    slopes = [(nudged(i, k, 1e-5) - nudged(i, k, -1e-5)) / 2e-5 for i in range(6) for k in range(7)]
    assert student.grad.flatten().tolist() == pytest.approx(slopes, abs=1e-5)


def test_a_reply_of_tags_alone_teaches_nothing_and_breaks_nothing():
    student, teacher = logits(3)

    (loss := loss_of(student, teacher, [Role.STRUCTURE] * 6)).backward()

    assert loss.item() == 0
    assert not student.grad.any()
