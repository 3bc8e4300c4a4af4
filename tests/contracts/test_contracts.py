"""Interfaces that must not change by accident.

After adding to one, run `pytest tests/contracts --update-contracts` and review the diff. A line
that goes or changes may break users' programs, and needs an upgrade step in CHANGELOG.md.
"""

import json
import re
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import pytest
from PIL import Image

from annotation import jobs
from annotation.images.items import add_items, store_image
from annotation.models import Item
from exports.delivery import as_zip
from exports.releases import start_release
from tests.contracts.describe import CONTRACTS
from tests.support.factories import answer, answer_twice, make_project, member, region
from twinread.images import prepare


@pytest.fixture
def check(request):
    def check(name, text):
        path = Path(__file__).with_name(name)
        if request.config.option.update_contracts:
            path.write_text(text, "utf-8")
        assert text.splitlines() == path.read_text("utf-8").splitlines()

    return check


@pytest.mark.parametrize("describe", CONTRACTS, ids=lambda describe: describe.__name__)
def test_the_contract_holds(check, describe):
    check(f"{describe.__name__}.txt", "".join(f"{line}\n" for line in sorted(set(describe()))))


def test_a_project_freezes_into_the_same_benchmark(check, db):
    project = make_project("regions", unit="word")
    for shade in range(3):
        Image.new("L", (400, 300), shade).save(file := BytesIO(), "PNG", compress_level=0)
        image = prepare(file.getvalue())
        item = Item(image=store_image(image), name=f"{shade}.png", original_sha256=image.sha256)
        add_items(project, [item])
    slanted = {"polygon": [[10, 114], [110, 110], [110, 136], [10, 140]], "text": "营业中"}
    answer_twice(project, {"regions": [region(), slanted], "ignored": [{"box": [0, 0, 9, 9]}]})
    answer_twice(project, {"regions": [region("SALE")]}, {"regions": [region("SEAL")]})
    answer(member(project, "a3", "adjudicator"), {"regions": [region("SALE")]}, "adjudicate")
    answer_twice(project, {"regions": []})

    jobs.run(start_release(project, "1.0.0", blind_answers=True).job_id)

    archive = ZipFile(BytesIO(b"".join(as_zip(project.releases.get()))))
    text = archive.read("benchmark.json").decode()
    text = text.replace(json.loads(text)["date"], "DATE")
    text = re.sub(r'"A[12]"', '"A?"', text)  # Pseudonyms are given out at random.
    check("benchmark.txt", re.sub(r"(\.\d{9})\d+", r"\1", text))
