"""A release's README.md, written from its facts."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from exports.rights import warnings_about
from exports.rows import LEFT_OUT
from twinread.figures import agreement_figures
from twinread.formats.authors_sections import written, written_lines, written_sections
from twinread.formats.statements import Facts, bibtex, estimate, methods, summary, title
from twinread.kinds import kind_named

ORIGINS = {
    "drafted": "Drafted by a model, and accepted unchanged",
    "edited": "Drafted by a model, and edited by a reviewer",
    "written": "Written by a person",
    "imported": "Imported, and not reviewed here",
}
_RELEASED_BY = {
    "agreement": "Released, by agreement",
    "adjudication": "Released, by adjudication",
    "imported": "Released, as imported gold",
}


def datasheet(facts: Facts, changes: Sequence[Mapping[str, Any]]) -> str:
    """Return the datasheet as Markdown. `changes` are the changed items to list one by one."""
    counts = facts["counts"]
    outcomes = [(_RELEASED_BY[method], n) for method, n in counts["decided_by"].items()]
    outcomes += [(f"Left out: {LEFT_OUT[why].lower()}", n) for why, n in counts["left_out"].items()]
    sections = [
        f"# {_escape(title(facts))} {_escape(facts['version'])}",
        _escape(", ".join(authors := written_lines(facts, "authors"))),
        _paragraphs(written(facts, "description")),
        summary(facts),
        f"The answers of these splits are hidden: {_escape(', '.join(hidden))}. Their items have "
        f"no `answer`, and count under no label. Submit predictions for them at <{facts['url']}>."
        if (hidden := facts.get("hidden_splits"))
        else "",
        f"**Synthetic images: {counts['synthetic']} of {counts['released']}.** Their gold comes "
        "from the generator."
        if counts["synthetic"]
        else "",
        *(f"**Warning.** {warning}" for warning in warnings_about(facts)),
        "## Methods",
        _escape(methods(facts)),
        "" if facts["spot_check"] else "No spot check has been made.",
        _table(("Step", "Images"), [(k.capitalize(), n) for k, n in facts["funnel"].items()]),
        *_rounds(facts),
        *_changes(facts["since"], changes),
        "## Contents",
        *_selection(facts["selection"]),
        _table(("Images", "Count"), [row for row in outcomes if row[1]]),
        f"Ignored regions: {counts['ignored_regions']}." if "ignored_regions" in counts else "",
        _table(("Gold imported from", "Images"), counts["imported_from"].items()),
        _table(("Split", "Images"), counts.get("by_split", {}).items()),
        _table(("Language", "Images"), counts["by_language"].items()),
        _table(("Label", "Uses"), counts["by_label"].items()),
        *_questions(facts),
        *_rights(facts["rights"]),
        "## Agreement",
        *_agreement(facts),
        *_disputes(facts),
        *(f"## {heading}\n\n{_paragraphs(text)}" for heading, text in written_sections(facts)),
        "## Using it",
        "`benchmark.json` lists each image with its gold answer. A box is "
        "`[left, top, right, bottom]` in pixels.",
        "A region may also have a `polygon`, a list of `[x, y]` points, of which `box` is the "
        "bounding box. An answer's `ignored` lists text that cannot be read or was dropped."
        if "ignored_regions" in counts
        else "",
        "A line of the predictions has the `id` of a question, or else of an item, whose regions "
        "are then scored."
        if counts.get("questions", {}).get("released")
        else "A line of the predictions has the `id` of an item.",
        "```\ntwinread score . predictions.jsonl\n```",
        "`sha256sum --check SHA256SUMS` checks a copy in Twinread’s own format.",
        "## Citing it",
        "Add the authors. " * (not authors)
        + "The SHA-256 of `SHA256SUMS` identifies this version exactly.",
        f"```bibtex\n{bibtex(facts)}\n```",
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def _changes(since: Mapping[str, Any] | None, shown: Sequence[Mapping[str, Any]]) -> list[str]:
    if not since:
        return []
    rows = [
        (c["item"], c["name"], c["change"], ", ".join(c.get("fields", ())) or LEFT_OUT[c["reason"]])
        for c in shown
    ]
    return [
        f"## Changes since {_escape(since['version'])}",
        f"Images added: {since['added']}. Changed: {since['changed']}. "
        f"Removed: {since['removed']}.",
        f"Also changed: the {', the '.join(since['settings'])}." if since["settings"] else "",
        _table(("Item", "Name", "Change", "What or why"), rows),
        "`benchmark.json` lists them all under `changes`."
        if since["added"] + since["changed"] + since["removed"] > len(rows)
        else "",
    ]


def _agreement(facts: Facts) -> list[str]:
    agreement = facts["agreement"]
    if not agreement["items"]:
        but = " outside a pilot" if facts["counts"]["pilot_images"] else ""
        return [f"No image{but} has two answers here, so there is no agreement to report."]
    figures = [
        (f.title, "undefined", f.reason, f.n)
        if f.value is None
        else (f.title, f"{f.value:.3f}", f.interval, f.n)
        for f in agreement_figures(kind_named(facts["kind"]), agreement)
    ]
    languages = [
        (tag, stats["items"], estimate(stats["agreement_interval"]), estimate(stats["kappa"]))
        for tag, stats in agreement["by_language"].items()
    ]
    return [
        f"Over the first two blind answers to all {agreement['items']} images that had both, "
        "whether or not they are released. Intervals are 95%.",
        f"Images that are left out because a pilot used them: {piloted}."
        if (piloted := facts["counts"]["pilot_images"])
        else "",
        _table(("Figure", "Value", "Interval", "n"), figures),
        *map(_escape, agreement["notes"]),
        _table(("Language", "Images", "Agreement", "κ"), languages if languages[1:] else []),
        "Items that count here have both `blind_answers`, under random pseudonyms. Of an image "
        "that is not released, `unreleased_comparisons` has only what the figures count. "
        "`twinread agreement --file .` works the figures out again."
        if facts["blind_answers"]
        else "",
    ]


def _disputes(facts: Facts) -> list[str]:
    counts, causes = facts["counts"], kind_named(facts["kind"]).causes
    disputed, dropped = counts["disputes"], counts["dropped"]
    if not (disputed or dropped["differences"]):
        return []
    rows = [(causes[c], disputed.get(c, 0), dropped["by_cause"].get(c, 0)) for c in causes]
    return [
        "## Disputes",
        f"Images whose first two answers differed: {facts['agreement']['disputed']}. "
        f"Differences that were dropped: {dropped['differences']}. One can have several causes.",
        _table(("Cause", "Differences", "Dropped"), [row for row in rows if any(row[1:])]),
        _table(("Label", "Dropped differences"), dropped["by_label"].items()),
    ]


def _rounds(facts: Facts) -> list[str]:
    pilots = [
        (p["pilot"], p["guideline_version"], p["images"], p["annotators"], estimate(p["alpha"]))
        for p in facts["pilots"]
    ]
    rounds = [
        (r["round"], r["images"], f"{r['agreement'] or 0:.3f}", estimate(r["kappa"]))
        for r in facts["rounds"]
    ]
    later = "A later round gave chosen images two fresh answers, from which their gold comes."
    return [
        _table(("Pilot", "Guidelines", "Images", "Annotators", "α"), pilots),
        *([later, _table(("Round", "Images", "Agreement", "κ"), rounds)] if rounds[1:] else []),
    ]


def _selection(selection: Mapping[str, Any] | None) -> list[str]:
    if not selection:
        return []
    marked = {None: "", True: "yes", False: "no"}
    targets = [
        (t["label"], t["language"], marked[t["marked"]], t["wanted"], t["got"])
        for t in selection["targets"]
    ]
    drawn = f", a sample drawn with seed {selection['seed']} for these targets" if targets else ""
    return [
        f"It holds only the selection “{_escape(selection['name'])}”{drawn}.",
        _table(("Label", "Language", "Anything marked", "Wanted", "Drawn"), targets),
    ]


def _rights(rights: Mapping[str, Any]) -> list[str]:
    licences = [*rights["licences"].items(), ("Unknown", rights["unknown_licence"])]
    sources = [
        *rights["sources"].items(),
        ("Others, named on each item", rights["other_sources"]),
        ("Unknown", rights["unknown_source"]),
    ]
    withheld = (
        f"Images that may not be redistributed: {rights['withheld']}. In place of a file, each has "
        "the `sha256` of the original and, where it is known, its `url`."
    )
    return [
        "## Sources and rights",
        _table(("Source", "Images"), [row for row in sources if row[1]]),
        _table(("Licence", "Images"), [row for row in licences if row[1]]),
        withheld if rights["withheld"] else "",
    ]


def _questions(facts: Facts) -> list[str]:
    counts = facts["counts"].get("questions")
    if not counts or not counts["released"]:
        return []
    columns = ("model", "prompt", "drafted", "accepted", "edited", "rejected")
    sources = [tuple(map(source.get, columns)) for source in facts["drafting"]["sources"]]
    return [
        "## Questions",
        f"{counts['released']} of the project's {counts['regions']} gold regions with text have a "
        "question here, whose answer is the region's text.",
        _table(
            ("Questions", "Count"), [(ORIGINS[k], n) for k, n in counts["by_origin"].items() if n]
        ),
        "What reviewers did with each model's drafts, released or not."
        + " `benchmark.json` has the prompts under `drafting`." * ("prompts" in facts["drafting"])
        if sources
        else "",
        _table(tuple(map(str.capitalize, columns)), sources),
    ]


def _table(header: tuple[str, ...], rows: Iterable[tuple[object, ...]]) -> str:
    body = [[_escape(str(cell)) for cell in row] for row in rows]
    lines = [header, ["---"] * len(header), *body] if body else []
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _paragraphs(text: str) -> str:
    return "\n\n".join(filter(None, map(_escape, text.splitlines())))


def _escape(text: str) -> str:
    """Escape users' text, so that it is not read as Markdown or HTML."""
    return re.sub(r"([\\`*_\[\]<>|&#])", r"\\\1", " ".join(text.split()))
