"""The text with which a release describes itself: title, methods paragraph and BibTeX entry.

Releases of every version are supported, so a fact that was added later is read with `get`. If it is
absent, its sentence is left out, since a frozen release's Croissant file must keep its bytes.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from twinread.figures import agreement_figures
from twinread.formats.authors_sections import written_lines
from twinread.kinds import kind_named

Facts = Mapping[str, Any]

_TEXT_TOLERANCES = {
    "exact": "the same",
    "case": "the same but for letter case",
    "letters": "the same in letters and digits, whatever their case",
}
_UNITS = {
    "word": "Each region is one word.",
    "line": "Each region is one line of text.",
    "any": "A region can be a word or a line of text.",
}
_LATEX = {
    "\\": r"\textbackslash{}",
    "{": r"\textbraceleft{}",  # BibTeX counts braces even after a backslash.
    "}": r"\textbraceright{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    **{sign: f"\\{sign}" for sign in "#$%&_"},
}


def title(facts: Facts) -> str:
    return " ".join(facts.get("title", facts["name"]).split())


def summary(facts: Facts) -> str:
    images = _count(facts["counts"]["released"], "image")
    return f"{kind_named(facts['kind']).title} for {images}, frozen on {facts['date']}."


def methods(facts: Facts) -> str:
    """Return the methods paragraph, which claims for each image only what was done to it."""
    counts, kind = facts["counts"], kind_named(facts["kind"])
    opening = (
        f"Version {facts['version']} of {title(facts)} holds {kind.title.lower()} for "
        f"{_count(counts['released'], 'image')}."
    )
    return " ".join(filter(None, [opening, protocol(facts), analysis(facts), *_questions(facts)]))


def protocol(facts: Facts) -> str:
    counts = facts["counts"]
    imported = count_imported(facts)
    labelled_here = counts["released"] - imported
    sentences = (
        list(_labelling(facts, labelled_here if imported else None)) if labelled_here else []
    )
    if simulated := counts.get("simulated_annotators"):
        sentences.insert(
            0,
            f"A program gave the answers of {_count(simulated, 'simulated annotator')}, so what "
            "follows describes no study by people.",
        )
    if imported:
        sentences.append(
            f"The gold of {_count(imported, 'image')} was imported as finished: no two annotators "
            "labelled it here, and it adds nothing to the agreement."
        )
    if decided := counts["decided_by"]["adjudication"]:
        sentences.append(f"A third person decided the gold of {_count(decided, 'released image')}.")
    sentences += [*_regions(facts), *_second_look(facts)]
    if synthetic := counts.get("synthetic"):
        sentences.append(
            f"A generator made {_count(synthetic, 'synthetic image')}, and gave their gold."
        )
    return " ".join(sentences)


def count_imported(facts: Facts) -> int:
    """Count the images with imported gold, even if a third person has corrected it since."""
    return sum(facts["counts"].get("imported_from", {}).values())


def analysis(facts: Facts) -> str:
    agreement, sentences = facts["agreement"], []
    if agreement["items"]:
        kind = kind_named(facts["kind"])
        figures = [
            f"{figure.title} {estimate(figure._asdict())}"
            for figure in agreement_figures(kind, agreement)
            if figure.key in ("agreement_interval", "kappa", *kind.ratios)
            and figure.value is not None
        ]
        sentences += [
            f"The first two answers agreed on {agreement['agreed']:,} of the "
            f"{_count(agreement['items'], 'image')} that had both, released or not.",
            "With 95% intervals (Wilson’s for proportions, otherwise from a bootstrap over "
            f"images), the figures were: {'; '.join(figures)}.",
        ]
        if "label_kappa" in agreement:
            sentences.append(_region_agreement(agreement))
    if piloted := facts["counts"].get("pilot_images"):
        sentences.append(
            f"Agreement leaves out {_count(piloted, 'image')} that the team had seen in a pilot."
        )
    if check := facts["spot_check"]:
        sentences.append(
            f"A third person checked {_count(check['checked'], 'image')}, drawn by lot from gold "
            f"that had not been disputed, and changed {check['changed']:,}: an error rate of "
            f"{estimate(check['error_rate'])}."
        )
    return " ".join(sentences)


def bibtex(facts: Facts, checksum: str = "") -> str:
    """Return a BibTeX entry. It has an `author` only if the datasheet names any."""
    name, version = _latex(title(facts)), _latex(facts["version"])
    authors = " and ".join(map(_latex, written_lines(facts, "authors")))
    fields = {
        **({"author": authors} if authors else {}),
        "title": f"{{{name}}}",
        "key": name,
        "year": facts["date"][:4],
        "howpublished": f"Data set, version {version}",
        "note": f"Frozen on {facts['date']}" + (f", SHA-256 {checksum}" if checksum else ""),
        **({"url": facts["url"]} if "hidden_splits" in facts else {}),
    }
    lines = "".join(f"  {field} = {{{value}}},\n" for field, value in fields.items())
    return f"@misc{{{facts['name']}-{facts['version']},\n{lines}}}"


def estimate(figure: Mapping[str, Any]) -> str:
    if figure["value"] is None:
        return "undefined"
    if figure.get("low") is None:
        return f"{figure['value']:.3f}"
    return f"{figure['value']:.3f} ({figure['low']:.3f} to {figure['high']:.3f})"


def _labelling(facts: Facts, subset_size: int | None) -> Iterator[str]:
    """Describe the labelling. `subset_size` counts the images labelled here, or is None if all."""
    rules, counts = facts["protocol"], facts["counts"]
    team = f" from a team of {n}" if (n := counts.get("annotators", 0)) > 2 else ""
    images = _count(subset_size, "image") if subset_size else "each image"
    yield f"Two annotators{team} labelled {images} independently."
    for model in counts.get("assisted", ()):
        name = model["model"] + (
            f" ({model['id']})" if model["id"] not in ("", model["model"]) else ""
        )
        where = " of the open splits" if facts.get("hidden_splits") else ""
        yield (
            f"On {_count(model['images'], 'released image')}{where}, one of the two checked "
            f"suggestions from the model {name}, which the other did not see."
        )
    if imported := counts.get("imported_answers"):
        yield (
            f"Answers to {_count(imported, 'image')} were imported from elsewhere, so Twinread "
            "did not itself keep those blind."
        )
    if version := rules["guideline_version"]:
        earlier = sum(n for v, n in counts.get("by_guideline", {}).items() if int(v) < version)
        exception = (
            f", though {_count(earlier, 'image')} had an answer from before it" if earlier else ""
        )
        yield f"The guidelines were at version {version}{exception}."
    if "min_iou" in rules:
        yield (
            f"Two boxes matched at an IoU of at least {rules['min_iou']:g}, or with every edge "
            f"within {rules['edge_tolerance']:g} pixels, and their texts had to be "
            f"{_TEXT_TOLERANCES[rules['text_tolerance']]}."
        )
    if rules["on_disagreement"] == "drop":
        dropped = _count(counts["dropped"]["differences"], "difference")
        if "ignored_regions" in counts:
            yield f"What differed was dropped ({dropped})."
            if not counts["partly_annotated"]:
                yield "Dropped regions are ignored regions, so each image is fully annotated."
        else:
            yield f"What differed was dropped ({dropped}), so an image may hold more than its gold."
    else:
        yield "Images on which the answers differed went to a third person."


def _regions(facts: Facts) -> Iterator[str]:
    counts = facts["counts"]
    if unit := facts["protocol"].get("unit"):
        yield _UNITS[unit]
    if ignored := counts.get("ignored_regions"):
        yield f"The gold has {_count(ignored, 'ignored region')}, which no score counts."
    if partly := counts.get("partly_annotated"):
        yield (
            f"On {_count(partly, 'image')}, dropped regions are not marked as ignored, so there "
            "may be more text than the gold has."
        )


def _region_agreement(agreement: Mapping[str, Any]) -> str:
    if agreement["kappa"]["value"] is None:
        has_boxes = agreement["box_f1"]["value"] is not None
        return f"κ is undefined for these answers{', so box F1 is the main figure' * has_boxes}."
    return (
        "κ rates each region by its text and labels together, so a region that one annotator "
        "missed or misread counts as a disagreement. Ignored regions are not rated."
    )


def _second_look(facts: Facts) -> Iterator[str]:
    looks = facts.get("second_look", {})
    if check := looks.get("suspect"):
        yield (
            f"A third person took a second look at {_count(check['checked'], 'image')} whose gold "
            f"several models had contradicted, and changed {check['changed']:,}."
        )
    if check := looks.get("control"):
        yield (
            f"The second look included {_count(check['checked'], 'other image')} as controls, "
            f"drawn at random, and changed {check['changed']:,} of those."
        )
    if check := looks.get("sent_back"):
        yield (
            f"The gold of {_count(check['checked'], 'image')} was sent back for a second look, "
            f"which changed {check['changed']:,}."
        )


def _questions(facts: Facts) -> Iterator[str]:
    origins = facts["counts"].get("questions", {}).get("by_origin", {})
    drafted, written = origins.get("drafted", 0) + origins.get("edited", 0), origins.get("written")
    if drafted:
        tried = dict.fromkeys(source["model"] for source in facts["drafting"]["sources"])
        models = " or ".join(facts["counts"]["questions"].get("by_model", tried))
        yield (
            f"The release has {_count(drafted, 'question')} drafted by {models}, of which "
            f"reviewers edited {origins['edited']:,}."
        )
    if written:
        yield f"People wrote {_count(written, 'question')}."
    if drafted or written:
        yield "Two people accepted each such wording; whoever wrote or edited it counts as one."
    if imported := origins.get("imported"):
        yield f"The import brought {_count(imported, 'question')}, not reviewed here."


def _count(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'s' * (number != 1)}"


def _latex(text: str) -> str:
    return re.sub(r"[\\{}~^#$%&_]", lambda sign: _LATEX[sign[0]], text)
