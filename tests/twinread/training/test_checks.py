"""The checks that run before any model is loaded."""

import shutil
import sys
from dataclasses import replace
from hashlib import sha256

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from typer.testing import CliRunner

from tests.twinread.training.releases import picture, sign, write_release
from twinread.errors import InputError
from twinread.training import PRESETS, train
from twinread.training._releases import Release
from twinread_site.cli import app

GRPO = PRESETS["grpo", "armorocr"]
PHOTO = picture("exam")
HASH = sha256(PHOTO).hexdigest()
MADE_FROM_IT = {"synthesis": {"source_sha256": HASH}}
NEEDS_EXTRA = r'pip install "\.\[train\]"'


@pytest.fixture(autouse=True)
def _without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "trl", None)


@pytest.fixture
def signs(tmp_path):
    return write_release(tmp_path / "signs", sign("open"))


@pytest.mark.parametrize(
    ("train_fields", "test_fields"),
    [
        ({"content": PHOTO}, {}),
        ({"content": picture("exam", "BMP")}, {}),
        ({"content": PHOTO}, {"image": None, "sha256": HASH}),
        (MADE_FROM_IT, {}),
        (MADE_FROM_IT, {"image": None, "sha256": HASH.upper()}),
        ({"content": PHOTO}, {"content": picture("edited"), **MADE_FROM_IT}),
        (MADE_FROM_IT, {"content": picture("edited"), **MADE_FROM_IT}),
    ],
)
def test_an_image_of_the_test_set_is_refused(train_fields, test_fields, tmp_path):
    seen = write_release(tmp_path / "seen", sign("fine"), sign("leak", **train_fields))
    test = write_release(tmp_path / "test", sign("other"), sign("exam", **test_fields))

    for named in ({"test_sets": [test]}, {"held_out": test}):
        with pytest.raises(InputError, match=r"^seen, item leak: .* item exam of test[^\n]*$"):
            train(GRPO, "m", seen, tmp_path / "out", **named)
    assert not (tmp_path / "out").exists()


def test_only_the_train_split_is_trained_on_and_the_others_are_for_testing(tmp_path):
    hidden = {"id": "0" * 16, "image": None, "content": None, "split": "test", "hidden": True}
    items = hidden, sign("exam", split="validation"), sign("open", split="train")
    path = write_release(tmp_path / "signs", *items)

    for for_training, word in ((True, "open"), (False, "exam")):
        [photo] = Release(path, for_training=for_training).photos
        assert (photo.item.id, photo.content()) == (word, picture(word))
    with pytest.raises(InputError, match=NEEDS_EXTRA):
        train(GRPO, "m", path, tmp_path / "out", held_out=path)


def test_a_release_with_only_a_test_split_is_not_trained_on(tmp_path):
    path = write_release(tmp_path / "signs", sign("exam", split="test"))

    with pytest.raises(InputError, match="the split “train”"):
        train(GRPO, "m", path, tmp_path / "out")


def test_a_release_may_be_a_folder_a_zip_or_its_benchmark_file(signs, tmp_path):
    test = write_release(tmp_path / "test", sign("exam"))
    flat = shutil.make_archive(tmp_path / "flat", "zip", signs)
    nested = shutil.make_archive(tmp_path / "nested", "zip", tmp_path, "signs")

    for release in (signs, signs / "benchmark.json", tmp_path / flat, tmp_path / nested):
        with pytest.raises(InputError, match=NEEDS_EXTRA):
            train(GRPO, "m", release, tmp_path / "out", test_sets=[test])
        with pytest.raises(InputError, match="also item open"):
            train(GRPO, "m", signs, tmp_path / "out", test_sets=[test, release])


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"content": None}, "item a: Its image, images/a.png, is missing"),
        ({"content": PHOTO[:200]}, "item a: The PNG file is cut short"),
        ({"content": None, "image": "../signs/images/open.png"}, "item a: .* outside the release"),
        ({"image": None}, "item a: It has neither"),
        ({"synthesis": {"source_sha256": 5}}, r"items\[0\].synthesis.source_sha256"),
    ],
)
def test_a_test_set_that_cannot_be_compared_is_an_error(fields, cause, signs, tmp_path):
    test = write_release(tmp_path / "test", sign("a", **fields))

    with pytest.raises(InputError, match=f"^test.*{cause}"):
        train(GRPO, "m", signs, tmp_path / "out", test_sets=[test])


def test_a_folder_of_other_things_is_left_alone(signs):
    with pytest.raises(InputError, match="not empty"):
        train(GRPO, "m", signs, signs)
    (signs / "training.json").write_text("[]")
    with pytest.raises(InputError, match="damaged"):
        train(GRPO, "m", signs, signs)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("grpo --rollouts 1", "--rollouts: Give a number from 2"),
        ("grpo --learning-rate nan", "--learning-rate: Give a number"),
        ("grpo --steps 1 --epochs 1", "not both"),
        ("grpo --set colour", "--set: Write NAME=VALUE"),
        ("otsd --preset revico", "--preset: Use armorocr"),
        ("otsd --jsd-beta 1", "--jsd-beta: Give a number"),
        ("otsd --preset ArmorOCR", NEEDS_EXTRA),
    ],
)
def test_the_command_names_the_flag_at_fault(arguments, cause, signs, tmp_path):
    paths = [str(signs), "--model", "m", "--out", str(tmp_path / "out")]

    with pytest.raises(InputError, match=cause):
        CliRunner().invoke(app, ["train", *arguments.split(), *paths], catch_exceptions=False)


def test_on_its_own_devices_a_preset_takes_the_papers_steps():
    assert GRPO.passes(devices=112) == (1, 4)
    assert PRESETS["otsd", "armorocr"].passes(devices=16) == (2, 1)
    with pytest.raises(InputError, match=r"448 replies .* passes of 12"):
        GRPO.passes(devices=3)


@given(st.integers(2, 8), st.integers(1, 6), st.integers(1, 4), st.integers(1, 5))
def test_a_round_of_sampling_holds_whole_groups(rollouts, device_batch, devices, wanted):
    assume(24 * rollouts % (device_batch * devices) == 0)
    recipe = replace(
        GRPO, batch=24, rollouts=rollouts, device_batch=device_batch, steps_per_generation=wanted
    )

    step, round_ = recipe.passes(devices)

    assert step * device_batch * devices == 24 * rollouts
    assert round_ * device_batch * devices % rollouts == 0


@pytest.mark.parametrize("train_fields", [{"content": PHOTO}, MADE_FROM_IT])
def test_a_withheld_photo_is_known_by_its_id_once_its_metadata_is_gone(train_fields, tmp_path):
    withheld = sign("exam", id=HASH[:16], image=None, sha256="0" * 64)
    seen = write_release(tmp_path / "seen", sign("leak", **train_fields))
    test = write_release(tmp_path / "test", withheld)

    with pytest.raises(InputError, match=f"also item {HASH[:16]}"):
        train(GRPO, "m", seen, tmp_path / "out", test_sets=[test])
