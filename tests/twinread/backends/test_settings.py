import pytest

from twinread.backends import ModelSettings
from twinread.errors import InputError


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("model", " "),
        ("model", "a\nb"),
        ("url", "localhost:8000/v1"),
        ("url", "file:///models"),
        ("url", "http:///v1"),
        ("url", "http://localhost:port/v1"),
        ("url", "http://[::1/v1"),
        ("url", "http://local..host/v1"),
        ("url", "http://127.0.0.300/v1"),
        ("url", "http://localhost/v1\n"),
        ("url", "http://me:secret@localhost/v1"),
        ("url", "http://localhost/v1?key=secret"),
        ("key_env", "sk-secret"),
        ("key_env", "hf_secret"),
        ("concurrency", 0),
        ("timeout", float("nan")),
        ("max_side", 100_000),
        ("box_convention", "corners"),
    ],
)
def test_a_bad_setting_is_refused_at_its_field_without_repeating_it(field, value):
    with pytest.raises(InputError) as raised:
        ModelSettings(**{"model": "m", "url": "http://localhost:8000/v1", field: value})

    assert [problem.where for problem in raised.value.problems] == [field]
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize("url", ["http://[::1]:8000/v1", "https://gpu_box/v1beta/openai/"])
def test_unusual_addresses_are_accepted(url):
    assert ModelSettings(model="m", url=url).url == url


def test_a_local_model_takes_no_key():
    with pytest.raises(InputError, match="key_env: A local model"):
        ModelSettings(model="m", key_env="MODEL_KEY")
