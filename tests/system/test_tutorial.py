"""Run the commands of docs/tutorial.md as they are printed, and follow its steps in a browser."""

import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.browser.workspace import driving
from tests.support.commands import Twinread
from tests.support.services import ROOT

TUTORIAL = (ROOT / "docs/tutorial.md").read_text()
INSTALL = "make install\n. .venv/bin/activate\n"
SERVE = "twinread serve\n"


def code_blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", TUTORIAL, re.M | re.S)


def run_shell(script, folder, env):
    done = subprocess.run(
        ["sh", "-ec", script], cwd=folder, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def press(page, role, name):
    """Click a control, which the tutorial must name in bold."""
    assert f"**{name}**" in TUTORIAL
    page.get_by_role(role, name=name).first.click()


def annotate_and_adjudicate(page, password_link):
    page.goto(urlsplit(password_link).path)
    page.get_by_label("Password").fill("quiet-lantern-42")
    page.get_by_role("button", name="Continue").click()

    press(page, "link", "Annotate")
    driving.ready(page)
    driving.add_region(page, [185, 100, 455, 160], "BAKERY")
    driving.add_region(page, [220, 240, 420, 300], "OPEN")
    driving.submit(page)
    driving.finished(page)

    page.goto("/")
    press(page, "link", "Adjudicate")
    for _ in range(3):
        driving.ready(page)
        driving.decide(page, "a")
        driving.submit(page)
    driving.finished(page)

    page.goto("/")
    press(page, "link", "Dashboard")
    expect(page.locator(".tiles a").filter(has_text="Ready for release")).to_contain_text("20")


def upload_predictions(page, address, path):
    page.goto(address)
    press(page, "link", "Leaderboard")
    press(page, "link", "Start a run")
    page.locator("#upload-file").set_input_files(path)
    page.locator("#upload-title").fill("simulated")
    press(page, "button", "Upload and score")
    press(page, "link", "Mistakes")
    expect(page.get_by_text("B4KERY").first).to_be_visible()


def test_the_tutorial_leads_to_a_scored_release(visits, tmp_path):
    # The test's own environment takes the place of the one that the tutorial installs.
    install, *blocks = code_blocks("sh")
    assert install == INSTALL
    before, after, rest = "".join(blocks).split(SERVE)
    assert rest == ""
    (clone := tmp_path / "clone").mkdir()
    (clone / "docs").symlink_to(ROOT / "docs")
    folder = tmp_path / "twinread-tutorial"
    twinread = Twinread(folder, PATH=f"{Path(sys.executable).parent}:{os.environ['PATH']}")

    # The tutorial must set the data folder itself, or the server below finds no project.
    output = run_shell(before, clone, twinread.env | {"TWINREAD_DATA": str(tmp_path / "unused")})
    assert all(sample in output for sample in code_blocks("text"))

    with twinread.serving() as address:
        page = visits.new_page(address)
        annotate_and_adjudicate(page, re.search(r"^me\s+(\S+)$", output, re.M)[1])
        output = run_shell(after, folder, twinread.env)
        upload_predictions(page, address, folder / "predictions.jsonl")

    assert re.search(r"^ICDAR detection: F1 +1\.000 ", output, re.M), output
    assert re.search(r"^Spotting: F1 +0\.[56]", output, re.M), output
    assert "simulated" in (folder / "signs-1.0.0/README.md").read_text()
    assert len(list((folder / "signs-1.0.0/images").iterdir())) == 20
