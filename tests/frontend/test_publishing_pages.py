import json
import re
from hashlib import sha256
from random import Random
from zipfile import ZipFile

import pytest

from annotation.models import Image
from exports.models import Publication, sections_of
from exports.splits import count_by_split
from tests.support.factories import add_images, make_project, member, signed_in
from tests.support.forms import rendered_form
from tests.support.jobs import run_waiting_jobs
from tests.support.published import freeze, publish, split_project

PAGE, PUBLISH = "/benchmarks/signs/1.0", "/projects/signs/releases/1.0/publish"
NEURIPS_FIELDS = """url rai:dataLimitations rai:dataBiases rai:personalSensitiveInformation
    rai:dataUseCases rai:dataSocialImpact rai:hasSyntheticData prov:wasDerivedFrom
    prov:wasGeneratedBy"""


@pytest.fixture
def project():
    return split_project()


def lead_of(project):
    return signed_in(member(project, "lena", "lead").user)


def test_a_lead_splits_at_random_and_moves_a_selection_with_its_near_duplicates():
    project, random = make_project(images=10), Random(0)
    for image in Image.objects.all():
        quarters = {f"likeness_{n}": random.getrandbits(16) for n in range(4)}
        Image.objects.filter(pk=image.pk).update(**quarters)
    lead, draw = lead_of(project), {"draw": "", "draw-shares": "train=80, test=20", "draw-seed": 1}

    lead.post("/projects/signs/releases/splits", draw)
    run_waiting_jobs()
    first = dict(project.items.values_list("key", "split"))
    assert count_by_split(project) == {"test": 2, "train": 8}

    add_images(project, 2)  # Plain pictures share a hash.
    lead.post("/projects/signs/images/selected?name=12.png", {"split": "", "split-split": "Dev"})
    lead.post("/projects/signs/releases/splits", draw | {"draw-seed": 2})
    run_waiting_jobs()
    assert count_by_split(project) == {"dev": 2, "test": 2, "train": 8}
    assert first.items() < dict(project.items.values_list("key", "split")).items()


def test_a_lead_previews_exactly_what_is_then_published(project, client):
    freeze(project)
    lead = lead_of(project)
    assert re.search(r'value="test"[^>]* checked', lead.get(PUBLISH).text)

    lead.post(PUBLISH, {"preview": "", "hide": ["test"], "daily_limit": 2})
    run_waiting_jobs()
    previewed = lead.get("/projects/signs/releases/1.0/preview/download").getvalue()
    assert "open0" in lead.get("/projects/signs/releases/1.0/preview").text
    assert client.get(PAGE).status_code == 404

    lead.post(PUBLISH, {"publish": Publication.objects.get().pk})
    assert client.get(f"/api/v1{PAGE}/download").getvalue() == previewed
    assert "/projects/" not in client.get(PAGE).text

    lead.post(PUBLISH, {"unpublish": ""})
    assert client.get(PAGE).status_code == 404
    assert PAGE not in client.get("/benchmarks").text


def test_the_datasheet_reaches_the_page_and_its_croissant_record(project, client):
    lead, path = lead_of(project), "/projects/signs/releases/datasheet"
    old_tab = rendered_form(lead, path)
    lead.post(path, rendered_form(lead, path) | {"biases": "Only shops."})
    lead.post(path, old_tab | {"authors": "The signs team\r\nA & B Lab"})
    assert sections_of(project) == {"authors": "The signs team\nA & B Lab", "biases": "Only shops."}

    publish(freeze(project))

    page = client.get(PAGE).text
    record = json.loads(re.search(r'ld\+json">(.*?)</script>', page, re.DOTALL)[1])
    assert record == client.get(f"{PAGE}/croissant.json").json()
    assert record.keys() >= set(NEURIPS_FIELDS.split())
    assert (record["rai:dataBiases"], record["rai:hasSyntheticData"]) == ("Only shops.", False)
    assert record["url"].endswith(PAGE)
    assert r"author = {The signs team and A \&amp; B Lab}" in page


def test_the_page_is_cached_but_drops_an_example_that_is_withheld(
    project, client, django_assert_num_queries
):
    publish(freeze(project))
    item = project.items.get(name="open0.png")
    thumbnail = f"{PAGE}/examples/{item.key}"
    assert thumbnail in client.get(PAGE).text
    assert client.get(thumbnail)["Content-Type"] == "image/jpeg"
    with django_assert_num_queries(4):
        client.get(PAGE)

    project.items.filter(pk=item.pk).update(redistributable=False)

    assert thumbnail not in client.get(PAGE).text
    assert client.get(thumbnail).status_code == 404


@pytest.mark.filterwarnings("ignore:ConjunctiveGraph is deprecated")
def test_mlcroissant_validates_the_embedded_record_and_reads_the_download(
    project, client, tmp_path
):
    import mlcroissant

    publish(freeze(project))
    record = client.get(f"{PAGE}/croissant.json").json()
    archive = tmp_path / "archive.zip"
    archive.write_bytes(client.get(record["distribution"][0]["contentUrl"]).getvalue())
    ZipFile(archive).extractall(tmp_path / "files")

    hosted = mlcroissant.Dataset(record)
    unzipped = mlcroissant.Dataset(tmp_path / "files" / "croissant.json")

    assert not hosted.metadata.issues.errors | unzipped.metadata.issues.errors
    assert record["distribution"][0]["sha256"] == sha256(archive.read_bytes()).hexdigest()
    assert [row["items/split"] for row in unzipped.records("items")] == [b"train"] * 2 + [
        b"test"
    ] * 2
    assert [row["regions/text"] for row in unzipped.records("regions")] == [b"open0", b"open1"]
