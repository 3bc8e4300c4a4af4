from annotation.models import Item
from tests.support.factories import pairs

TYPO, OTHER, CLEAN = pairs(("teh", "the")), pairs(("teh", "ten")), pairs()


def ids(items):
    return [item.pk for item in items]


def state_of(item):
    return Item.objects.get(pk=item.pk).state


def correction_in(item):
    return [pair["correct"] for pair in item.golds.current().get().body["pairs"]]
