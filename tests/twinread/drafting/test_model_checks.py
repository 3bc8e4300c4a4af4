import pytest

from tests.support.endpoint import completion, failure
from twinread.backends import ModelUnavailableError
from twinread.drafting import check_leads_back, check_needs_image

QUESTION = "What is on the {red} sign?"


@pytest.mark.parametrize(
    ("reply", "warnings"),
    [
        ('{"text": "OPEN", "bbox": [100, 100, 500, 500]}', []),
        ('[{"text": "QPFN", "bbox_2d": [110, 100, 500, 520]}]', []),
        ('{"text": "open", "bbox": [400, 400, 900, 900]}', []),
        ('{"text": "OPEN", "bbox": [0, 0, 1e999, true]}', []),
        ("It says OPEN.", []),
        ('{"text": "OPEN", "bbox": [600, 600, 900, 900]}', ["leads-elsewhere"]),
        ('{"text": "SALE", "bbox": [400, 400, 900, 900]}', ["leads-elsewhere"]),
        ("It says SALE.", ["leads-elsewhere"]),
    ],
)
def test_whether_a_question_leads_back_to_its_region(endpoint, backend, image, reply, warnings):
    endpoint.script(reply)

    check = check_leads_back(backend, image, [50, 25, 250, 125], QUESTION, "OPEN")

    assert (check.warnings, check.reply.raw) == (warnings, reply)
    (request,) = endpoint.requests
    assert request.image == image
    assert QUESTION in request.prompt
    assert "OPEN" not in request.prompt
    assert "500" not in request.prompt


@pytest.mark.parametrize(
    ("reply", "warnings"),
    [("Stop.", ["guessable"]), ("Open.", []), ("<think>Stop?</think>Open.", [])],
)
def test_whether_a_question_needs_its_image(endpoint, backend, reply, warnings):
    endpoint.script(reply)

    assert check_needs_image(backend, QUESTION, "STOP").warnings == warnings
    assert endpoint.requests[0].image is None


@pytest.mark.parametrize(
    "response", [failure(500), completion(None), completion("Perhaps", finish_reason="length")]
)
def test_a_check_that_could_not_be_made_is_not_a_pass(endpoint, backend, response):
    endpoint.script(response)

    assert check_needs_image(backend, QUESTION, "STOP").warnings == ["unchecked"]


def test_a_wrong_key_stops_a_check_too(endpoint, backend):
    endpoint.script(failure(401))

    with pytest.raises(ModelUnavailableError):
        check_needs_image(backend, QUESTION, "STOP")
