"""The Croissant 1.0 export: metadata with responsible-AI fields, and the tables it describes."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from twinread.converters._facts import has_questions
from twinread.converters._json import json_list
from twinread.converters._shapes import (
    ITEM,
    QUESTION,
    Shape,
    answer_shape,
    apply_shape,
    list_questions,
)
from twinread.formats import statements
from twinread.formats.authors_sections import written, written_lines
from twinread.formats.release import Files, FrozenRelease, pieces_of, zip_stream
from twinread.formats.statements import Facts
from twinread.kinds import kind_named

_TERMS = """citeAs column equivalentProperty extract field fileObject fileProperty fileSet format
    includes isLiveDataset jsonPath key md5 parentField path recordSet references regex repeated
    replace samplingRate separator source subField transform"""
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    **{term: {"@id": f"cr:{term}", "@type": "@json"} for term in ("data", "examples")},
    **{term: f"cr:{term}" for term in _TERMS.split()},
}
_RECORD = "croissant.json"
_PROV = "http://www.w3.org/ns/prov#"
_NOT_STATED = "Not stated by the authors."
_DATA_TYPES: Mapping[object, str] = {str: "sc:Text", int: "sc:Integer", float: "sc:Float"}
_IMAGE_FILES = {
    "@type": "cr:FileSet",
    "@id": "image-files",
    "encodingFormat": ["image/jpeg", "image/png", "image/webp"],
    "includes": "images/*",
}


class _Table(NamedTuple):
    name: str
    shape: Mapping[str, Shape]
    rows: Iterable[Mapping[str, Any]]


def files(release: FrozenRelease) -> Files:
    yield from release.files()
    yield from _own_files(release)


def hosted_record(release: FrozenRelease, zip_url: str) -> dict[str, Any]:
    """Return the record for a web page, whose files are inside this export's zip at `zip_url`."""
    record: dict[str, Any] = {}

    def noting_record() -> Files:
        for name, content in files(release):
            if name == _RECORD:
                record.update(json.loads(b"".join(pieces_of(content))))
            yield name, content

    digest = hashlib.sha256()
    for chunk in zip_stream(noting_record()):
        digest.update(chunk)
    archive = {"@type": "cr:FileObject", "@id": "archive", "contentUrl": zip_url}
    archive |= {"encodingFormat": "application/zip", "sha256": digest.hexdigest()}
    inside = [file | {"containedIn": {"@id": "archive"}} for file in record["distribution"]]
    return record | {"distribution": [archive, *inside]}


def _own_files(release: FrozenRelease) -> Files:
    distribution, record_sets = [], []
    if next(release.images(), None):
        distribution, record_sets = [_IMAGE_FILES], [_images()]
    for table in _tables(release):
        name, digest = f"{table.name}.json", hashlib.sha256()
        yield name, _table_bytes(table, digest.update)
        file = {"@type": "cr:FileObject", "@id": name, "contentUrl": name}
        distribution += [
            file | {"encodingFormat": "application/json", "sha256": digest.hexdigest()}
        ]
        record_sets.append(_record_set(table))
    metadata = _general_metadata(release.facts, release.checksum) | _responsible_ai(release.facts)
    if "datasheet" in release.facts:  # An earlier release's export keeps its bytes.
        metadata |= _from_authors(release.facts, metadata)
    metadata |= {"distribution": distribution, "recordSet": record_sets}
    yield _RECORD, json.dumps(metadata, ensure_ascii=False, indent=2).encode() + b"\n"


def _table_bytes(table: _Table, on_chunk: Callable[[bytes], None]) -> Iterator[bytes]:
    """Yield a table as a JSON list. mlcroissant would read “007” in JSON Lines as the number 7."""
    for chunk in json_list(apply_shape(row, table.shape) for row in table.rows):
        on_chunk(chunk)
        yield chunk


def _tables(release: FrozenRelease) -> Iterator[_Table]:
    kind = kind_named(release.facts["kind"])
    answer = answer_shape(kind)
    for name, field in list(answer.items()):
        if isinstance(field, list) and isinstance(part := field[0], Mapping):
            del answer[name]
            shape: dict[str, Shape] = {"item": str, **part}
            if "polygon" in shape:
                shape["polygon"] = [float]
            # mlcroissant cannot read a table without rows.
            if (name == kind.field and "hidden_splits" not in release.facts) or next(
                _parts(release, name), None
            ):
                yield _Table(name, shape, _parts(release, name))
    yield _Table(
        "items",
        {**ITEM, "image": str, **answer},
        (i | i.get("answer", {}) for i in release.items()),
    )
    if has_questions(release.facts):
        questions = (
            q | {"item": item["id"]} for item in release.items() for q in list_questions(item)
        )
        yield _Table("questions", {"item": str, **QUESTION}, questions)


def _parts(release: FrozenRelease, name: str) -> Iterator[dict[str, Any]]:
    """Yield each region or pair as a row. A polygon becomes x1, y1, x2, y2 and so on."""
    for item in release.items():
        for part in item.get("answer", {}).get(name, ()):
            numbers = [number for point in part.get("polygon", ()) for number in point]
            yield part | {"item": item["id"], "polygon": numbers}


def _images() -> dict[str, object]:
    def field(name: str, data_type: str, part: str) -> dict[str, object]:
        source = {"fileSet": {"@id": _IMAGE_FILES["@id"]}, "extract": {"fileProperty": part}}
        return {
            "@type": "cr:Field",
            "@id": f"images/{name}",
            "dataType": data_type,
            "source": source,
        }

    fields = [field("path", "sc:Text", "fullpath"), field("content", "sc:ImageObject", "content")]
    return {"@type": "cr:RecordSet", "@id": "images", "field": fields}


def _record_set(table: _Table) -> dict[str, object]:
    file = {"@id": f"{table.name}.json"}
    fields = [
        {
            "@type": "cr:Field",
            "@id": f"{table.name}/{name}",
            "dataType": _DATA_TYPES[shape[0] if isinstance(shape, list) else shape],
            **({"repeated": True} if isinstance(shape, list) else {}),
            "source": {"fileObject": file, "extract": {"jsonPath": f"$[*].{name}"}},
        }
        for name, shape in table.shape.items()
    ]
    return {"@type": "cr:RecordSet", "@id": table.name, "field": fields}


def _general_metadata(facts: Facts, checksum: str) -> dict[str, object]:
    return {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": facts["name"],
        "alternateName": statements.title(facts),
        "description": statements.methods(facts),
        "version": facts["version"],
        "datePublished": facts["date"],
        "inLanguage": list(facts["counts"]["by_language"]),
        "license": list(facts["rights"]["licences"]),
        "citeAs": statements.bibtex(facts, checksum),
    }


def _responsible_ai(facts: Facts) -> dict[str, object]:
    """Return the fields that follow from the data."""
    counts, rights = facts["counts"], facts["rights"]
    imported = statements.count_imported(facts)
    sentences = [
        "2 independent answers, and a third person’s where there is a dispute to decide."
        * (imported < counts["released"]),
        "None made here for imported gold." * bool(imported),
    ]
    fields = {
        "dataCollection": f"Images at each step: {_itemise(facts['funnel'])}.",
        "dataCollectionRawData": _itemise(rights.get("sources", {})),
        "dataCollectionMissingData": f"Images left out: {_itemise(counts['left_out']) or 'none'}. "
        f"Images listed without their file, which may not be passed on: {rights['withheld']}.",
        "dataPreprocessingProtocol": "Images were turned upright and stripped of metadata, and "
        "never compressed again with loss. A box is [left, top, right, bottom] in pixels, and a "
        "polygon is [x1, y1, x2, y2, …].",
        "dataAnnotationProtocol": statements.protocol(facts),
        "dataAnnotationPlatform": "Twinread",
        "dataAnnotationAnalysis": statements.analysis(facts),
        "annotationsPerItem": " ".join(filter(None, sentences)),
        "machineAnnotationTools": sorted(
            {source["model"] for source in facts.get("drafting", {}).get("sources", ())}
        ),
        "dataUseCases": "Testing",
        "dataLimitations": [
            f"It covers these languages only: {_itemise(counts['by_language'])}.",
            f"Licences are those of single images. Unknown: {rights['unknown_licence']}.",
            *facts["agreement"]["notes"],
        ],
        "dataReleaseMaintenancePlan": "A version never changes, and ids stay the same across "
        "versions. One is withdrawn if an image in it is erased or blacked out.",
    }
    return {f"rai:{name}": value for name, value in fields.items() if value}


def _from_authors(facts: Facts, computed: Mapping[str, Any]) -> dict[str, object]:
    """Return the fields that the authors wrote or added to, and the rest that NeurIPS requires."""

    def before(section: str, field: str) -> str:
        return f"{written(facts, section)}\n\n{computed[field]}".strip()

    def activity(name: str, description: str) -> dict[str, str]:
        return {"@type": "prov:Activity", "name": name, "description": description}

    sources = written_lines(facts, "derived_from") or list(facts["rights"]["sources"])
    fields = {
        "@context": _CONTEXT | {"prov": _PROV},
        "url": facts["url"],
        "description": before("description", "description"),
        "creator": [
            {"@type": "sc:Person", "name": name} for name in written_lines(facts, "authors")
        ],
        "rai:dataCollection": before("collection", "rai:dataCollection"),
        "rai:dataReleaseMaintenancePlan": before("maintenance", "rai:dataReleaseMaintenancePlan"),
        "rai:annotatorDemographics": written(facts, "annotators"),
        "rai:dataUseCases": written(facts, "use_cases"),
        "rai:dataLimitations": written_lines(facts, "limitations")
        + computed["rai:dataLimitations"],
        "rai:dataBiases": written(facts, "biases") or _NOT_STATED,
        "rai:personalSensitiveInformation": written(facts, "personal_information") or _NOT_STATED,
        "rai:dataSocialImpact": written(facts, "social_impact") or _NOT_STATED,
        "prov:wasDerivedFrom": [
            {"@type": "prov:Entity", "url" if "://" in source else "name": source}
            for source in sources
        ]
        or _NOT_STATED,
        "prov:wasGeneratedBy": [
            activity("Collection", before("collection", "rai:dataCollection")),
            activity("Preprocessing", computed["rai:dataPreprocessingProtocol"]),
            activity("Annotation", statements.protocol(facts)),
        ],
    }
    counts = facts["counts"]
    synthetic = {
        "rai:hasSyntheticData": bool(counts["synthetic"] or counts.get("simulated_annotators"))
    }
    return {name: value for name, value in fields.items() if value} | synthetic


def _itemise(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} ({count})" for name, count in counts.items() if count)
