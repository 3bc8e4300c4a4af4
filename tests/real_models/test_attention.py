import numpy as np
import pytest
import torch
from PIL import Image

from tests.real_models.tiny import reply_of
from tests.twinread.training.releases import picture
from twinread.attention import _NEUTRAL, Attention, attend
from twinread.backends import ModelSettings, open_backend
from twinread.backends._local import build_inputs, load
from twinread.errors import InputError


@pytest.mark.parametrize(("name", "grid"), [("tiny_model", (4, 4)), ("tiny_qwen", (3, 6))])
def test_a_map_equals_the_one_from_the_whole_attention_matrix(name, grid, request):
    settings = ModelSettings(model=request.getfixturevalue(name), max_tokens=5)

    attention_result = attend(settings, picture("open"), "read it", [1, 2])

    processor, model = load(settings.model, attn_implementation="eager")

    def on_image(prompt, tokens, layer):
        inputs = build_inputs(prompt, attention_result.image, processor, model)
        steps = model.generate(
            **inputs, max_new_tokens=tokens, output_attentions=True, return_dict_in_generate=True
        ).attentions
        seen = (inputs["input_ids"][0] == model.config.image_token_id).nonzero()[:, 0]
        return torch.stack([step[layer - 1][0, :, -1, seen] for step in steps]).mean((0, 1))

    for layer in (1, 2):
        expected = on_image("read it", 5, layer) / on_image(_NEUTRAL, 1, layer)
        np.testing.assert_allclose(attention_result.maps[layer], expected.reshape(grid), rtol=1e-3)
    with open_backend(settings) as backend:
        assert attention_result.reply == reply_of(backend, "read it", picture("open"))


def test_the_overlay_is_brightest_over_the_token_with_most_attention():
    values = np.ones((2, 4), np.float32)
    values[0, 3] = 5
    attention = Attention("", Image.new("RGB", (200, 100), "grey"), {7: values})

    panel = np.asarray(attention.overlay().convert("L"))[:384, 768:]

    row, column = np.unravel_index(panel.argmax(), panel.shape)
    assert (row // 192, column // 192) == (0, 3)


def test_a_layer_that_the_model_lacks_is_refused(tiny_model):
    with pytest.raises(InputError, match="layers 1 to 2"):
        attend(ModelSettings(model=tiny_model), picture("open"), "read it", [3])
