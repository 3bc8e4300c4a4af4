"""A visitor's whole way through the demo's published benchmark, on a phone."""

import json
from zipfile import ZipFile

from playwright.sync_api import expect

from tests.support.browsing import axe_findings


def test_a_visitor_finds_downloads_signs_up_submits_and_sees_their_rank(twinread, visits, tmp_path):
    with twinread.serving("demo") as address:
        page = visits.new_page(address, size=(390, 844))
        page.goto("/")
        page.get_by_role("link", name="Benchmarks").click()
        page.get_by_role("link", name="Menu typos").click()
        expect(page.locator(".gallery img").first).not_to_have_js_property("naturalWidth", 0)
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert axe_findings(page) == []
        entries = page.locator(".board tbody tr").count()

        with page.expect_download() as download:
            page.get_by_role("link", name="Download", exact=True).click()
        items = json.loads(ZipFile(download.value.path()).read("benchmark.json"))["items"]
        assert {(item["split"], "answer" in item) for item in items} == {
            ("train", True),
            ("test", False),
        }
        lines = (json.dumps({"id": item["id"], "answer": {"pairs": []}}) for item in items)
        (file := tmp_path / "predictions.jsonl").write_text("\n".join(lines))

        page.get_by_role("link", name="Submit predictions").click()
        page.get_by_label("Name").fill("visitor")
        page.get_by_label("Password").fill("correct horse battery")
        page.get_by_role("button", name="Sign up").click()
        page.get_by_label("Title").fill("<b>No typos</b>")
        page.get_by_label("Predictions").set_input_files(file)
        page.get_by_role("button", name="Submit").dblclick()

        # The worker may still be starting.
        expect(page.locator("#submissions .good")).to_have_text(
            f"Rank {entries + 1}", timeout=120_000
        )
        expect(page.locator("#left")).to_contain_text("4 of 5")
        page.get_by_role("link", name="Menu typos").click()
        expect(page.locator(".board tbody tr").last).to_contain_text(
            "<b>No typos</b>Self-reported · visitor"
        )

        twinread.env["TWINREAD_DATA"] += "/demo"
        twinread("unpublish", "typos", "0.2.0")
        assert page.request.get(page.url).status == 404
        assert "/benchmarks/typos/0.2.0" in twinread("publish", "typos", "0.2.0", "--hide", "test")
        page.reload()
        expect(page.locator(".board tbody tr")).to_have_count(entries + 1)
