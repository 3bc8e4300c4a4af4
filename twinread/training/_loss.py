"""The distillation loss of OTSD: ArmorOCR's equations 8 to 11."""

import math

import torch

from twinread.training._spans import Role

_EPSILON = 1e-8


def distillation_loss(
    student: torch.Tensor,
    teacher: torch.Tensor,
    roles: torch.Tensor,
    *,
    beta: float,
    sharpness: float,
) -> torch.Tensor:
    """Return one reply's loss, from logits with a row for each token. It is 0 without spans."""

    def log_probabilities(role: Role) -> tuple[torch.Tensor, torch.Tensor]:
        rows = roles == role
        return student[rows].float().log_softmax(-1), teacher[rows].detach().float().log_softmax(-1)

    s, t = log_probabilities(Role.ANALYSIS)
    mixture = torch.logaddexp(t + math.log(beta), s + math.log(1 - beta))
    jsd = beta * _kl(t, mixture) + (1 - beta) * _kl(s, mixture)
    # Detach the gate, or the student could close it by being overconfident.
    gate = torch.sigmoid(sharpness * (t.amax(-1) - s.amax(-1))).detach()

    s, t = log_probabilities(Role.ANSWER)
    return ((gate * jsd).sum() + _kl(t, s).sum()) / (gate.sum() + len(s) + _EPSILON)


def _kl(log_p: torch.Tensor, log_q: torch.Tensor) -> torch.Tensor:
    return (log_p.exp() * (log_p - log_q)).sum(-1)
