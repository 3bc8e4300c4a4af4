import subprocess
import sys

import pytest

from twinread.backends import ModelSettings, ModelUnavailableError, open_backend
from twinread.model_check import check_model


def test_a_local_model_without_its_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)

    with pytest.raises(ModelUnavailableError, match=r"\.\[local\]"):
        check_model(ModelSettings(model="m"))


@pytest.mark.parametrize("missing", ["onnxruntime", "rapidocr"])
def test_rapidocr_without_its_extra_says_what_to_install(monkeypatch, missing):
    monkeypatch.setitem(sys.modules, missing, None)

    with pytest.raises(ModelUnavailableError, match=r"\.\[ocr\]"):
        check_model(ModelSettings(model="rapidocr"))


def test_rapidocr_refuses_a_prompt():
    with (
        open_backend(ModelSettings(model="RapidOCR")) as backend,
        pytest.raises(ModelUnavailableError, match="only finds and reads text"),
    ):
        backend.ask("Write a question.")


def test_a_served_model_may_be_named_rapidocr(ask):
    assert ask("OPEN", model="rapidocr").text == "OPEN"


def test_nothing_heavy_is_imported_before_a_call():
    script = (
        "import sys, twinread.drafting, twinread.strategies, twinread.backends as b;"
        "b.open_backend(b.ModelSettings(model='m'));"
        "b.open_backend(b.ModelSettings(model='rapidocr'));"
        "print({'openai', 'rapidocr', 'torch', 'transformers'} & sys.modules.keys())"
    )

    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
