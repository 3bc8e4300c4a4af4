"""Benchmarks in other tools' formats, as those tools write them."""

import base64
import csv
import json

VLMEVALKIT = ("index", "image", "question", "answer", "category")


def sample(id_="s1", image="a.png", answer="OPEN", **fields):
    """Return one sample in AdvSpot's format."""
    return {
        "id": id_,
        "image": [image],
        "messages": [
            {"role": "user", "content": "<image>What does the sign say?"},
            {"role": "assistant", "content": answer},
        ],
        "labels": ["Spatial Manipulation-Mirrored Text"],
        "bbox": [100, 200, 555, 400],
    } | fields


def write_json(path, value):
    path.write_text(json.dumps(value, ensure_ascii=False, indent=2), "utf-8")
    return path


def write_tsv(path, rows, header=VLMEVALKIT):
    """Write a TSV file with every cell quoted, and bytes in base64."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t", quoting=csv.QUOTE_ALL)
        writer.writerow(header)
        for row in rows:
            writer.writerow(base64.b64encode(c).decode() if type(c) is bytes else c for c in row)
    return path
