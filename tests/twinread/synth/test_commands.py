import subprocess
import sys

from typer.testing import CliRunner

from twinread_site.cli.synth import app


def test_hard_text_takes_options_as_people_type_them(tmp_path, released):
    options = ["--count", "2", "--size", "300 X 256", "--language", "English", "--processes", "1"]

    done = CliRunner().invoke(
        app, ["hard-text", str(tmp_path), *options, "--label", "Tiny, mirrored"]
    )

    assert "2  kept" in done.stdout
    recipe = released(tmp_path)["synthesis"]
    assert (recipe["size"], recipe["languages"]) == ([300, 256], ["en"])
    assert recipe["labels"] == ["mirrored", "tiny"]


def test_hard_text_says_that_it_leaves_fusion_out(tmp_path):
    done = CliRunner().invoke(app, ["hard-text", str(tmp_path), "--count", "1", "--processes", "1"])

    assert done.exit_code == 0
    assert "Leaving out aigc-fusion" in done.stderr


def test_the_demo_draws_without_faker():
    script = (
        "import sys; sys.modules['faker'] = None\n"
        "from twinread_site.demo.drawing import DRAWERS\n"
        "assert DRAWERS['labels'](0).answer['labels']"
    )

    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
