"""The kinds of answer. Code that depends on the kind is in its package or in its editor."""

from twinread.errors import InputError, Message
from twinread.kinds.base import Answer, Comparison, Difference, Kind, Rules
from twinread.kinds.corrections import Corrections
from twinread.kinds.labels import Labels
from twinread.kinds.regions import Regions

__all__ = ["KINDS", "Answer", "Comparison", "Difference", "Kind", "Rules", "kind_named"]

KINDS: dict[str, Kind] = {kind.name: kind for kind in (Corrections(), Regions(), Labels())}


def kind_named(name: str) -> Kind:
    if name not in KINDS:
        raise InputError(
            Message("“%(name)s” is not a kind. Use %(kinds)s.", name=name, kinds=", ".join(KINDS))
        )
    return KINDS[name]
