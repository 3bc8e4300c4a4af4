"""ArmorOCR's loss as the paper writes it, with no tensor and none of the library's code."""

from math import exp, log

ANALYSIS, ANSWER = 1, 2


def softmax(logits):
    return [exp(logit) / sum(map(exp, logits)) for logit in logits]


def kl(p, q):
    return sum(a * log(a / b) for a, b in zip(p, q, strict=True))


def direct_loss(student, teacher, roles, beta, gamma, gated_by=None):
    numerator = denominator = 0
    for i, role in enumerate(roles):
        s, t = softmax(student[i]), softmax(teacher[i])
        if role == ANALYSIS:
            confidence = max(softmax((gated_by or student)[i]))
            gate = 1 / (1 + exp(-gamma * (log(max(t)) - log(confidence))))
            m = [beta * a + (1 - beta) * b for a, b in zip(t, s, strict=True)]
            numerator += gate * (beta * kl(t, m) + (1 - beta) * kl(s, m))
            denominator += gate
        elif role == ANSWER:
            numerator += kl(t, s)
            denominator += 1
    return numerator / (denominator + 1e-8)
