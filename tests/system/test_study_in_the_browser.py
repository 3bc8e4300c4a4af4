import numpy as np
import pytest
from PIL import Image

from tests.support.browsing import axe_findings
from tests.system.browser_job import Site
from tests.system.browser_study import Study


def pictures(folder):
    rng = np.random.default_rng(1)
    scenes = [Image.fromarray(rng.integers(0, 256, (6, 8, 3), np.uint8)) for _ in range(6)]
    for number, scene in enumerate([*scenes, scenes[0]]):
        width = 200 if number == 6 else 400
        scene.resize((width, width * 3 // 4)).save(path := folder / f"sign-{number}.png")
        yield path


@pytest.mark.usefixtures("migrated")
def test_a_study_goes_through_all_six_parts(twinread, visits, tmp_path):
    findings = {}

    def look(page, name):
        if found := axe_findings(page):
            findings[name] = found

    with twinread.serving() as address:
        site = Site(visits, address, twinread.process.stdout.readline().split()[-1])
        benchmark = Study(site, list(pictures(tmp_path)), look).run(tmp_path)

    assert findings == {}
    assert benchmark["funnel"] == {
        "collected": 7,
        "kept": 4,
        "agreed": 3,
        "adjudicated": 0,
        "imported": 0,
        "dropped": 0,
        "released": 3,
    }
    # The pilot's image does not count in the first round.
    assert [(one["round"], one["images"]) for one in benchmark["rounds"]] == [(1, 2), (2, 1)]
    assert (benchmark["pilots"][0]["annotators"], benchmark["selection"]["seed"]) == (3, 1)
    assert benchmark["spot_check"]["changed"] == 0
    first, withheld, clean = benchmark["items"]
    texts = [item["answer"].get("text") for item in (first, withheld, clean)]
    assert texts == [None, "Mind teh gap", "Mind the gap"]  # The first was partly blacked out.
    assert (first["licence"], first["source"], first["language"]) == ("CC0", "A walk", "en")
    assert (withheld["image"], withheld["url"]) == (None, "https://example.org/2")
