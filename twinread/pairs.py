"""Splitting error-correction pairs into single tokens, and normalising them for comparison."""

from collections.abc import Iterable

from twinread.text import contains_words, fold, normalise, tokens

TextPair = tuple[str, str]
"""The wrong text, then its correction."""


def comparison_keys(pairs: Iterable[TextPair]) -> set[TextPair]:
    """Split pairs into single tokens, and return the `comparison_key` of each."""
    return {
        comparison_key(wrong, correct) for pair in pairs for wrong, correct in split_pair(*pair)
    }


def comparison_key(wrong: str, correct: str) -> TextPair:
    """Normalise a pair. Letter case is kept only where it is all that the pair corrects."""
    folded = fold(wrong), fold(correct)
    return (normalise(wrong), normalise(correct)) if folded[0] == folded[1] else folded


def missing_from(text: str, pairs: Iterable[TextPair]) -> list[str]:
    """Return the wrong texts that a transcription lacks. Case counts only where it is the error."""

    def is_there(wrong: str, correct: str) -> bool:
        form = normalise if fold(wrong) == fold(correct) else fold
        return contains_words(form(text), form(wrong))

    return list(dict.fromkeys(wrong for wrong, correct in pairs if not is_there(wrong, correct)))


def split_pair(wrong: str, correct: str) -> list[TextPair]:
    """Return the single-token pairs in a pair: (陈处, 陈醋) gives (处, 醋).

    Sides with different numbers of tokens stay whole, and equal sides give no pair. Tokens that
    differ only in letter case are returned only if no others differ.
    """
    if normalise(wrong) == normalise(correct):
        return []
    left, right = tokens(wrong), tokens(correct)
    if len(left) != len(right) or len(left) == 1:
        return [(wrong, correct)]
    differing = [(w, c) for w, c in zip(left, right, strict=True) if normalise(w) != normalise(c)]
    beyond_case = [(w, c) for w, c in differing if fold(w) != fold(c)]
    return beyond_case or differing or [(wrong, correct)]
