"""The teacher's views, and the spans that it teaches."""

from io import BytesIO

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from tests.support.endpoint import ScriptedEndpoint
from tests.twinread.training.releases import SIZE, picture
from twinread.backends import ModelSettings, open_backend
from twinread.kinds.scorers import Item
from twinread.training._spans import Role, classify_tokens
from twinread.training._views import VIEWS, apply_view, judge_view

IMAGE = Image.open(BytesIO(picture("open")))


def item_with(box):
    return Item("a", {"regions": [{"box": box, "text": "open"}]}, size=SIZE)


@pytest.mark.parametrize(
    ("view", "box", "size"),
    [
        ("resized", [0, 0, 90, 48], (100, 50)),
        ("resized", [0, 0, 90, 12], (400, 200)),
        ("resized", [0, 0, 90, 2], (500, 250)),
        ("stretched", [0, 0, 90, 48], (200, 50)),
        ("rotated", [0, 0, 90, 48], (200, 100)),
        ("rotated", [0, 0, 20, 90], (100, 200)),
    ],
)
def test_a_view_suits_the_text_and_keeps_within_the_longest_side(view, box, size):
    assert apply_view(IMAGE, item_with(box), view, 500).size == size


def test_the_judge_reads_five_views_without_the_text_and_the_best_reading_wins():
    item = item_with([0, 0, 90, 48])
    readings = ["", "O", "bakery", "It says TEA, then Bakeri.", "tea"]
    with (
        ScriptedEndpoint(*readings) as endpoint,
        open_backend(ModelSettings(url=endpoint.url, model="judge")) as judge,
    ):
        assert judge_view(judge, IMAGE, item, "bakery\ntea", 500) == "flipped"

    seen = [Image.open(BytesIO(request.image)).tobytes() for request in endpoint.requests]
    assert len({*seen, IMAGE.tobytes()}) == 1 + len(VIEWS) == 6
    assert seen[3] == ImageOps.mirror(IMAGE).tobytes()
    assert not any("bakery" in request.prompt for request in endpoint.requests)


@pytest.mark.parametrize(
    ("tokens", "roles"),
    [
        ("So|<|analyze|>|red| door|</|analyze|>\n|<answer>|OP|EN|</answer>|.", "00001100002200"),
        ("<answer|>O|K|.</|answer>", "02220"),
        ("<ANSWER>|\n|a| |b|\n|</ANSWER>", "0022200"),
        ("<analyze>|red|<answer>|OP", "0102"),
        ("<analyze>|cut| off", "011"),
        (" It| says| OPEN", "222"),
        ("<answer>|\ufffd|\ufffd|</answer>", "0220"),
        ("<analyze>| |</analyze>", "000"),
    ],
)
def test_each_token_has_the_role_of_its_span(tokens, roles):
    assert "".join(map(str, classify_tokens(tokens.split("|")))) == roles


@given(st.sets(st.integers(1, 40)))
def test_however_a_reply_is_cut_only_tokens_without_content_are_structure(cuts):
    reply, edges = "<analyze>111</analyze><answer>222</answer>", [0, *sorted(cuts), None]
    tokens = [reply[edges[i] : edges[i + 1]] for i in range(len(edges) - 1)]

    assert classify_tokens(tokens) == [
        Role.ANSWER if "2" in t else Role.ANALYSIS if "1" in t else Role.STRUCTURE for t in tokens
    ]
