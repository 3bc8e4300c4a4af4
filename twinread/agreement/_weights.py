"""Weighted κ, for labels that have an order."""

import math
import warnings
from typing import NamedTuple

import numpy as np

from twinread.agreement._arrays import NONE, Floats, Images, Ordering, Scale, Sparse
from twinread.errors import InputError, Message
from twinread.kinds import Kind

POWERS = {"linear": 1, "quadratic": 2}
MAX_LABELS = 1000


class Weights(NamedTuple):
    name: str
    """One of `POWERS`."""
    taxonomy_is_ordered: bool
    """Whether somebody chose the order of the taxonomy's labels."""

    def applied_to(self, kind: Kind, scale: Scale) -> Scale:
        """Return the scale with its labels ranked: by value if all are numbers, else as offered."""
        if kind.field != "labels" or not scale.exclusive or NONE in scale.used:
            raise InputError(Message("Weighted κ needs exactly one label in every answer."))
        if len(scale.offered) > MAX_LABELS:
            raise InputError(Message("Weighted κ takes at most %(most)s labels.", most=MAX_LABELS))
        values = {label: _as_number(label) for label in scale.offered}
        if not (words := [label for label, value in values.items() if math.isnan(value)]):
            order = sorted(values, key=values.__getitem__)
        elif self.taxonomy_is_ordered:
            order = scale.offered
        else:
            raise InputError(
                Message(
                    "Weighted κ needs the labels’ order, and “%(label)s” is not a number. List "
                    "them in order in a file, and give it with --taxonomy.",
                    label=words[0],
                )
            )
        ranks = np.array([order.index(label) for label in scale.used], np.intp)
        distances = np.abs(ranks[:, None] - ranks).astype(float) ** POWERS[self.name]
        return scale._replace(ordering=Ordering(self.name, order, ranks, distances))


def weighted_kappa_by_pair(
    images: Images, straight: Sparse, swapped: Sparse, ordering: Ordering
) -> Floats:
    """Return scikit-learn's weighted κ for each pair of raters. See `Images.by_pair`."""
    # Imported here, since it takes a second.
    from sklearn import config_context
    from sklearn.metrics import cohen_kappa_score

    first, second = (
        (side @ ordering.ranks).astype(np.intp) for side in (images.first, images.second)
    )
    labels, kappas = np.arange(len(ordering.labels)), np.full(straight.shape[0], np.nan)
    # It warns where κ is undefined, which the report says in its own words.
    with warnings.catch_warnings(action="ignore"), config_context(skip_parameter_validation=True):
        for pair in range(len(kappas)):
            (rows, times), (others, other_times) = (_row(m, pair) for m in (straight, swapped))
            kappas[pair] = cohen_kappa_score(
                np.concatenate([first[rows], second[others]]),
                np.concatenate([second[rows], first[others]]),
                labels=labels,
                weights=ordering.weights,
                sample_weight=np.concatenate([times, other_times]),
            )
    return kappas


def _row(matrix: Sparse, index: int) -> tuple[Sparse, Floats]:
    part = slice(matrix.indptr[index], matrix.indptr[index + 1])
    return matrix.indices[part], matrix.data[part]


def _as_number(label: str) -> float:
    try:
        return float(label.replace(",", ".").replace("−", "-"))
    except ValueError:
        return math.nan
