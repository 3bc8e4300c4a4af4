import pytest

from tests.support.endpoint import completion, failure, question
from twinread.backends import CallFailedError, ModelUnavailableError
from twinread.drafting import MAX_ATTEMPTS, draft_question

GOOD = "What is on the red sign?"


@pytest.fixture
def draft(endpoint, backend, image):
    def draft(*steps, text="OPEN", **options):
        endpoint.script(*steps)
        return draft_question(backend, image, [50, 25, 250, 125], text, **options)

    return draft


@pytest.mark.parametrize(
    "reply",
    [
        f'{{"question": "{GOOD}"}}',
        f'Here it is:\n```json\n{{"Question": "{GOOD}", "answer": "OPEN"}}\n```',
        f'<think>{{"question": "Is it OPEN?"}} leaks.</think>{{"question": "{GOOD}"}}',
        f'Is it red?\nFirst {{"question": "Is it OPEN?"}}, better: {{"question": "{GOOD}"}}',
        f'{{"question": "{GOOD}"}} as in {{"question": "…"}}',
        f"[{{'question': '{GOOD}',}}]",
        f'Question: "{GOOD}"\n\nAnswer: OPEN',
    ],
)
def test_the_question_is_found_in_the_reply(draft, endpoint, image, reply):
    drafted = draft(reply)

    assert (drafted.question, drafted.warnings) == (GOOD, [])
    assert [(a.reply.raw, a.reply.output_tokens) for a in drafted.attempts] == [(reply, 15)]
    assert endpoint.requests[0].image == image


def test_a_flawed_draft_is_retried_with_every_reason_so_far(draft, endpoint):
    drafted = draft(
        question("Is it OPEN at (5, 9)?"),
        question("What is on the door?"),
        question(GOOD),
        others=["What is on the door?"],
    )

    assert (drafted.question, drafted.warnings) == (GOOD, [])
    assert [a.prompt for a in drafted.attempts] == [r.prompt for r in endpoint.requests]
    assert endpoint.requests[2].prompt.splitlines()[-3:-1] == [
        'Earlier question "Is it OPEN at (5, 9)?" was rejected: '
        "it contains the target's text; it mentions a box or coordinates.",
        'Earlier question "What is on the door?" was rejected: '
        "it is already asked about other text in this image.",
    ]


def test_the_reason_is_given_in_the_images_language(draft, endpoint):
    drafted = draft(question("是出口吗？"), "问题：牌子上写着什么？", text="出口", language="zh")

    assert drafted.question == "牌子上写着什么？"
    assert "问题中含有目标文字" in endpoint.requests[1].prompt


def test_when_attempts_run_out_the_least_flawed_question_keeps_its_warnings(draft):
    drafted = draft(question("Is it OPEN?"), question("Is it OPEN at (5, 9)?"), completion(None))

    assert (drafted.question, drafted.warnings) == ("Is it OPEN?", ["holds-answer"])
    assert len(drafted.attempts) == MAX_ATTEMPTS


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("I cannot help with that.", "no question"),
        ('{"question": null}', "no question"),
        (question("…"), "no question"),
        (question("Why? " * 200), "no question"),
        (r'{"question": "Why\u0000\ud800?"}', "no question"),
        (completion('{"question": "What is on the', finish_reason="length"), "cut off"),
        (completion(None, refusal="No."), "refused"),
    ],
)
def test_unusable_replies_give_no_question_but_are_all_kept(draft, reply, cause):
    drafted = draft(reply)

    assert drafted.question == ""
    assert cause in drafted.best.failure
    assert [a.reply.input_tokens for a in drafted.attempts] == [120] * MAX_ATTEMPTS
    assert draft(reply, question(GOOD)).question == GOOD


@pytest.mark.parametrize(
    ("status", "error"), [(401, ModelUnavailableError), (500, CallFailedError)]
)
def test_a_server_error_is_raised_and_not_counted_as_a_bad_draft(draft, status, error):
    with pytest.raises(error):
        draft(question("Is it OPEN?"), failure(status))
