"""What can be checked of the GPU path on a CPU."""

import re
import subprocess
import sys
from dataclasses import replace
from datetime import timedelta

import pytest
import torch
from accelerate import PartialState
from peft import get_peft_model
from safetensors.torch import load_file
from transformers import AutoModelForImageTextToText, Trainer

from benchmarks import gpu_check
from tests.real_models.tiny import _tokenizer, qwen_config, reply_of, save_smolvlm
from tests.support.services import ROOT, free_port
from tests.twinread.training.releases import picture, sign, write_release
from twinread.backends import ModelSettings, ModelUnavailableError, open_backend
from twinread.backends._devices import Device
from twinread.backends._local import decode_reply, load
from twinread.errors import InputError
from twinread.replies import answer_text
from twinread.training import PRESETS, _processes, train
from twinread.training._merging import merge_adapter, round_stochastically
from twinread.training._trainers import build_adapter

OTSD = replace(PRESETS["otsd", "armorocr"], steps=1, batch=1, max_tokens=4, warmup=0)


@pytest.fixture
def signs(tmp_path):
    return write_release(tmp_path / "signs", sign("open"))


@pytest.fixture
def no_gpu(monkeypatch):
    """Act as a CUDA build of torch does without a driver."""
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(
        torch.accelerator,
        "current_accelerator",
        lambda check_available=False: None if check_available else torch.device("cuda"),
    )


@pytest.mark.parametrize(
    ("device", "visible"), [("gpu", ""), ("auto", "0,1"), ("auto", "GPU-8932f937")]
)
def test_a_gpu_that_was_asked_for_is_not_replaced_by_the_cpu(
    device, visible, no_gpu, tiny_model, signs, tmp_path, monkeypatch
):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)

    with (
        open_backend(ModelSettings(model=tiny_model, device=device)) as backend,
        pytest.raises(ModelUnavailableError, match="nvidia-smi"),
    ):
        backend.ask("read")
    with pytest.raises(InputError, match="A GPU was asked for"):
        train(replace(OTSD, device=device), tiny_model, signs, tmp_path / "out")


@pytest.mark.parametrize(("device", "visible"), [("auto", ""), ("auto", "-1"), ("cpu", "0")])
def test_the_described_device_is_the_one_used(device, visible, no_gpu, tiny_model, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)

    with open_backend(ModelSettings(model=tiny_model, device=device)) as backend:
        _, model = backend.loaded()

        assert backend.device == "CPU, float32"
        assert (model.device.type, model.dtype) == ("cpu", torch.float32)


def test_new_weights_in_a_folder_replace_those_in_memory(tmp_path):
    def ask():
        with open_backend(ModelSettings(model=str(tmp_path), max_tokens=20)) as backend:
            return backend.fingerprint, reply_of(backend, "read", picture("open"))

    save_smolvlm(tmp_path)
    first, again = ask(), ask()
    save_smolvlm(tmp_path, seed=1)
    fingerprint, reply = ask()

    assert first == again
    assert fingerprint != first[0]
    assert reply != first[1]


@pytest.mark.parametrize("marks", [("[THINK]", "[/THINK]"), ("<|channel>", "<channel|>")])
def test_reasoning_between_special_tokens_is_not_taken_for_the_answer(marks):
    tokenizer = _tokenizer(*marks, "<|eot|>")
    tokens = tokenizer(f"{marks[0]}thought exit{marks[1]}open<|eot|><end>")["input_ids"]

    assert answer_text(decode_reply(tokens, tokenizer)) == "open"


def test_a_temperature_makes_a_local_model_sample(tiny_model):
    def distinct_replies(temperature):
        torch.manual_seed(0)
        settings = ModelSettings(model=tiny_model, max_tokens=10, temperature=temperature)
        with open_backend(settings) as backend:
            return len({reply_of(backend, "read", None) for _ in range(3)})

    assert (distinct_replies(0), distinct_replies(2)) == (1, 3)


def test_a_merge_in_bfloat16_keeps_an_update_that_the_nearest_number_would_lose(tiny_model):
    def kept_share(merge):
        torch.manual_seed(0)
        _, model = load(tiny_model, Device.CPU, dtype=torch.bfloat16)
        model = get_peft_model(model, build_adapter(model, 4))
        layers = [module for module in model.modules() if hasattr(module, "lora_B")]
        for layer in layers:
            torch.nn.init.normal_(layer.lora_B["default"].weight, std=2e-4)
        before = torch.cat([layer.weight.flatten() for layer in layers]).float()
        update = torch.cat([layer.get_delta_weight("default").flatten() for layer in layers])
        merge(model)
        after = torch.cat([layer.weight.flatten() for layer in layers]).float()
        return ((after - before) @ update / (update @ update)).item()

    assert kept_share(lambda model: model.merge_and_unload()) < 0.5
    assert kept_share(lambda model: merge_adapter(model, seed=0)) == pytest.approx(1, abs=0.1)


def test_stochastic_rounding_gives_a_neighbour_and_is_right_on_average():
    generator = torch.Generator().manual_seed(0)
    values = torch.randn(200, generator=generator) * torch.logspace(-6, 3, 200)
    exact = torch.cat([values, torch.zeros(1)]).bfloat16()

    rounded = round_stochastically(values.repeat(4000, 1), generator).float()

    assert torch.allclose(rounded, values, rtol=2**-7, atol=0)
    assert torch.allclose(rounded.mean(0), values, rtol=2**-11, atol=0)
    assert torch.equal(round_stochastically(exact.float(), generator), exact)


def test_the_default_training_in_bfloat16_saves_a_changed_plain_model(tiny_model, signs, tmp_path):
    recipe = replace(OTSD, trainer_options={"bf16": True})

    record = train(recipe, tiny_model, signs, out := tmp_path / "out")

    assert (record["plan"]["lora"], record["plan"]["learning_rate"]) == (32, 1e-5)
    assert record["device"] == "CPU, bfloat16"
    before, after = (load_file(f"{folder}/model.safetensors") for folder in (tiny_model, out))
    assert before.keys() == after.keys()
    assert any(not torch.equal(before[name].bfloat16(), after[name]) for name in before)


def test_the_8b_size_has_the_weights_that_the_memory_calculation_counts():
    size = gpu_check.SIZES["8b"]
    with torch.device("meta"):
        model = AutoModelForImageTextToText.from_config(qwen_config(size.text, size.vision))
        weights = model.num_parameters()
        adapter = get_peft_model(model, build_adapter(model, OTSD.lora))

    assert round(weights / 1e9, 2) == 8.77
    assert round(adapter.get_nb_trainable_parameters()[0] / 1e6) == 87


@pytest.mark.parametrize(("options", "seconds"), [({}, 6 * 3600), ({"ddp_timeout": 90}, 90)])
def test_the_process_group_gets_the_timeout(options, seconds, monkeypatch):
    launched = {"LOCAL_RANK": 0, "RANK": 0, "WORLD_SIZE": 1, "LOCAL_WORLD_SIZE": 1}
    launched |= {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port(), "OMP_NUM_THREADS": 1}
    for name, value in launched.items():
        monkeypatch.setenv(name, str(value))
    PartialState._reset_state()

    _processes.join_processes(replace(OTSD, device=Device.CPU, trainer_options=options))
    try:
        backend = torch.distributed.group.WORLD._get_backend(torch.device("cpu"))
        assert backend.options._timeout == timedelta(seconds=seconds)
    finally:
        torch.distributed.destroy_process_group()
        PartialState._reset_state()


def test_work_is_done_in_rounds_of_a_bounded_size():
    rounds = []

    results = _processes.distribute(lambda own: rounds.append(len(own)) or own, list(range(150)))

    assert list(results) == list(range(150))
    assert rounds == [64, 64, 22]


def test_sharded_weights_are_refused_before_a_model_is_loaded(signs, tmp_path, monkeypatch):
    monkeypatch.setenv("ACCELERATE_USE_FSDP", "true")

    with pytest.raises(InputError, match="FSDP and DeepSpeed ZeRO-3"):
        train(OTSD, str(tmp_path), signs, tmp_path / "out")


def test_running_out_of_memory_says_what_to_lower(tiny_model, signs, tmp_path, monkeypatch):
    def fail(*_, **__):
        raise torch.OutOfMemoryError("CUDA out of memory.")

    monkeypatch.setattr(Trainer, "training_step", fail)

    with pytest.raises(InputError, match="--max-side"):
        train(OTSD, tiny_model, signs, tmp_path / "out")


def test_the_gpu_check_runs_at_its_tiny_size_without_django_or_a_download(monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    script = (
        "import sys; sys.modules['django'] = None\n"
        "from benchmarks.gpu_check import main\n"
        "sys.exit(main(['--size', 'tiny', '--device', 'cpu']))"
    )

    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    assert "same reply: 16 of 16" in done.stdout
    assert re.findall(r"(\w+): one step.*peak memory: \d", done.stdout) == ["grpo", "otsd"]
