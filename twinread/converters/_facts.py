"""Lookups in a release's facts (all that precedes its items), shared by several formats."""

from twinread.formats.statements import Facts
from twinread.taxonomy import Taxonomy


def has_questions(facts: Facts) -> bool:
    return bool(facts["counts"].get("questions", {}).get("released"))


def read_taxonomy(facts: Facts) -> Taxonomy | None:
    return Taxonomy.read(facts["taxonomy"]) if facts["taxonomy"] else None


def label_names(facts: Facts) -> dict[str, tuple[str, str]]:
    """Map each label's id to the English names of its category and of itself."""
    taxonomy = read_taxonomy(facts)
    return {
        label.id: (category.name_in("en"), label.name_in("en"))
        for category in (taxonomy.categories if taxonomy else ())
        for label in category.labels
    }
