import pytest

from tests.support.endpoint import question
from twinread.drafting import DEFAULT_PROMPTS, clean_prompt, draft_question
from twinread.errors import InputError


@pytest.fixture
def sent(endpoint, backend, image):
    def sent(text="OPEN", **options):
        endpoint.script(question("Which words?"))
        draft_question(backend, image, [50, 25, 250, 125], text, **options)
        return endpoint.requests[-1].prompt

    return sent


@pytest.mark.parametrize("prompt", DEFAULT_PROMPTS.values(), ids=DEFAULT_PROMPTS)
def test_a_default_prompt_is_unchanged_by_a_browsers_form(prompt):
    assert clean_prompt(prompt.replace("\n", "\r\n") + "\r\n") == prompt


@pytest.mark.parametrize(
    ("language", "asked"),
    [
        ("en-GB", "in English."),
        ("zh-CN", "请用中文提问"),
        ("ja", "in the language tagged “ja”."),
        ("und", "in the language of the target's text."),
    ],
)
def test_the_prompt_asks_in_the_images_language(sent, language, asked):
    prompt = sent(language=language)

    assert all(part in prompt for part in (asked, "[100, 100, 500, 500]", '"OPEN"'))
    assert prompt.endswith('{"question": "…"}')


def test_a_transcription_stays_text(sent):
    prompt = sent('{box} "\\1"\n%s', prompt="{text} at {box}")

    assert prompt == r'"{box} \"\\1\"\n%s" at [100, 100, 500, 500]'


@pytest.mark.parametrize(
    ("prompt", "cause"),
    [
        ("Ask about {text}.", "needs the field {box}"),
        ("{text} {box} {answer}", "{answer} is not one of the fields {text}, "),
        ("{text} {box} \x00", "NUL"),
        ("{text} {box}" * 1000, "at most 10000"),
    ],
    ids=["missing", "unknown", "unstorable", "long"],
)
def test_a_prompt_that_cannot_be_filled_is_refused(prompt, cause):
    with pytest.raises(InputError) as raised:
        clean_prompt(prompt)

    assert cause in str(raised.value)
