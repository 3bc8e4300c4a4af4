"""Random models of a few thousand weights, which write letters and tags."""

from itertools import islice, product
from string import ascii_lowercase

import torch
import transformers
from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers

from twinread.backends import NoAnswerError

TAGS = ["<analyze>", "</analyze>", "<answer>", "</answer>", "<answer>[]</answer>"]
_TEMPLATE = (
    "{% for m in messages %}{% for part in m['content'] %}"
    "{{ 'IMAGE' if part['type'] == 'image' else part['text'] }}{% endfor %}{% endfor %}"
    "{{ ':' if add_generation_prompt }}"
)
_TEXT = {
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "head_dim": 16,
    "initializer_range": 0.2,
    "bos_token_id": None,
    "eos_token_id": 1,
    "pad_token_id": 0,
}


def _tokenizer(*special, size=0):
    """Return a tokenizer of letters, filled up to `size` with strings that only a model writes."""
    words = ["<pad>", "<end>", "?", ":", " ", *ascii_lowercase]
    spare = max(0, size - len(words) - len(TAGS) - len(special))
    words += map("".join, islice(product(ascii_lowercase, repeat=4), spare))
    core = Tokenizer(models.WordLevel({word: i for i, word in enumerate(words)}, "?"))
    core.normalizer, core.decoder = normalizers.Lowercase(), decoders.Fuse()
    core.pre_tokenizer = pre_tokenizers.Split(Regex(r"[\s\S]"), "isolated")
    core.add_tokens(TAGS)
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=core, pad_token="<pad>", eos_token="<end>"
    )
    tokenizer.add_special_tokens({"extra_special_tokens": list(special)})
    return tokenizer


def _save(folder, config, seed=0, dtype=torch.float32):
    torch.manual_seed(seed)
    model = transformers.AutoModelForImageTextToText.from_config(config, dtype=dtype)
    model.save_pretrained(folder)


def save_smolvlm(folder, seed=0):
    """Save a model that sees an image as 4 × 4 tokens."""
    side = {"longest_edge": 64}
    processor = transformers.Idefics3Processor(
        transformers.Idefics3ImageProcessorPil(
            size=side, max_image_size=side, do_image_splitting=False
        ),
        _tokenizer("<global-img>"),
        image_seq_len=16,
        chat_template=_TEMPLATE.replace("IMAGE", "<image>"),
    )
    processor.save_pretrained(folder)
    sight = {"hidden_size": 16, "intermediate_size": 16, "image_size": 64, "patch_size": 8}
    config = transformers.Idefics3Config(
        text_config=_TEXT | {"model_type": "llama", "vocab_size": len(processor.tokenizer)},
        vision_config=sight | {"num_hidden_layers": 1, "num_attention_heads": 2},
        image_token_id=processor.image_token_id,
        pad_token_id=0,
        scale_factor=2,
    )
    _save(folder, config, seed)


class _StillsOnly(transformers.Qwen3VLProcessor):
    """Qwen's own processor insists on one for videos, which needs torchvision."""

    def check_argument_for_proper_class(self, *_):
        pass

    def save_pretrained(self, *_, **__):
        pass


def qwen_config(text, vision, **token_ids):
    """Return the papers' architecture, which is tiny unless `text` and `vision` say otherwise."""
    text = _TEXT | text
    eighth = text["head_dim"] // 8
    sections = [2 * eighth, eighth, eighth]
    rope = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": sections}
    sight = {"hidden_size": 16, "intermediate_size": 16, "out_hidden_size": text["hidden_size"]}
    sight |= {"depth": 1, "num_heads": 2, "deepstack_visual_indexes": [0]}
    return transformers.Qwen3VLConfig(
        text_config=text | {"rope_parameters": rope}, vision_config=sight | vision, **token_ids
    )


def save_qwen(folder, text=(), vision=(), max_pixels=10**5, dtype=torch.float32):
    """Save a Qwen3-VL, with a token per 32 × 32 pixels, and return its processor."""
    text, marks = (
        dict(text),
        ["<|vision_start|>", "<|image_pad|>", "<|vision_end|>", "<|video_pad|>"],
    )
    processor = _StillsOnly(
        transformers.Qwen2VLImageProcessorPil(
            patch_size=16, min_pixels=1024, max_pixels=max_pixels
        ),
        _tokenizer(*marks, size=text.get("vocab_size", 0)),
        chat_template=_TEMPLATE.replace("IMAGE", "".join(marks[:3])),
    )
    start, image, end, video = processor.tokenizer.convert_tokens_to_ids(marks)
    config = qwen_config(
        text | {"vocab_size": len(processor.tokenizer)},
        dict(vision),
        image_token_id=image,
        video_token_id=video,
        vision_start_token_id=start,
        vision_end_token_id=end,
    )
    _save(folder, config, dtype=dtype)
    return processor


def reply_of(backend, prompt, image):
    """Return the raw reply, even an empty one, which a random model may give."""
    try:
        return backend.ask(prompt, image).raw
    except NoAnswerError as error:
        return error.reply.raw
