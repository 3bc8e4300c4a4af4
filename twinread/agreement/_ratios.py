"""A kind's ratios, such as box F1, for images with two answers each."""

import math

import numpy as np
from numpy.typing import NDArray

from twinread.agreement._arrays import Floats
from twinread.agreement._figures import NO_IMAGES, NOTHING_TO_COUNT, Json, as_figure, proportion
from twinread.agreement._statistics import has_no_width
from twinread.errors import Message
from twinread.intervals import bootstrap_ratio, wilson
from twinread.kinds import Kind


def ratio_figures(kind: Kind, counts: Floats, times: NDArray[np.integer]) -> Json:
    """Return each ratio's figure. `counts` is as in `EncodedRecords`."""
    figures, reason = {}, NOTHING_TO_COUNT if len(times) else NO_IMAGES
    for index, (name, ratio) in enumerate(kind.ratios.items()):
        terms = counts[:, 2 * index : 2 * index + 2]
        if ratio.is_proportion:
            hits, n = (times @ terms).tolist()
            figures[name] = proportion(hits, n, reason)
        else:
            figures[name] = _bootstrapped(terms, times, reason)
    return figures


def _bootstrapped(terms: Floats, times: NDArray[np.integer], reason: Message) -> Json:
    """Return one ratio's figure. Images with equal terms become one row, in sorted order."""
    distinct, row_of = np.unique(terms[:, 0] + 1j * terms[:, 1], return_inverse=True)
    weights = np.bincount(row_of, times).astype(np.int64)
    total = complex((weights * distinct).sum())
    if not total.imag:
        return as_figure(math.nan, None, 0, reason)
    interval = bootstrap_ratio(distinct, weights)
    if interval and has_no_width(interval):
        images = int(weights.sum())
        interval = wilson(min(interval[0], 1) * images, images)
    return as_figure(total.real / total.imag, interval, int(total.imag), reason)
