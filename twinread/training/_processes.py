"""The processes of a training under `accelerate launch`: starting them, and sharing work."""

import os
from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from typing import Any, TypeVar

from accelerate import PartialState
from accelerate.utils import gather_object

from twinread.backends._devices import choose_device
from twinread.errors import InputError, Problem
from twinread.training._settings import Recipe

TIMEOUT_SECONDS = 6 * 3600
"""How long a process waits for the others, as while one downloads or saves the model."""
ROUND_SIZE = 64
"""The inputs that a process handles before it waits for the others."""

_Input = TypeVar("_Input")
_Result = TypeVar("_Result")


def join_processes(recipe: Recipe) -> Any:
    """Return accelerate's state. Raises InputError if a GPU was asked for and cannot be used."""
    # The first state creates the process group. The trainer's `ddp_timeout` comes too late for it,
    # which would leave NCCL's default of 10 minutes.
    seconds = recipe.trainer_options.get("ddp_timeout", TIMEOUT_SECONDS)
    if not isinstance(seconds, int) or seconds < 1:
        raise InputError(Problem("trainer_options", "ddp_timeout is a whole number of seconds."))
    on_cpu = choose_device(recipe.device).type == "cpu"
    return PartialState(cpu=on_cpu, timeout=timedelta(seconds=seconds))


def require_whole_weights(args: Any) -> None:
    """Refuse sharded weights, with which a process cannot call or save the model on its own."""
    is_fsdp = args.fsdp or os.environ.get("ACCELERATE_USE_FSDP", "").lower() == "true"
    if is_fsdp or (args.deepspeed_plugin and args.deepspeed_plugin.zero_stage == 3):
        raise InputError(
            "Each device must hold the whole model, so FSDP and DeepSpeed ZeRO-3 cannot be used. "
            "In “accelerate config”, choose plain multi-GPU or ZeRO stage 2."
        )


def distribute(
    work: Callable[[Sequence[_Input]], list[_Result]], inputs: Sequence[_Input]
) -> Iterator[_Result]:
    """Split the work between the processes, and yield all the results to each, in order.

    The work is done in rounds, so that the wait for the slowest does not grow with the data.
    """
    state = PartialState()
    processes, index = state.num_processes, state.process_index
    for first in range(0, len(inputs), ROUND_SIZE * processes):
        batch = inputs[first : first + ROUND_SIZE * processes]
        start, end = (len(batch) * (index + i) // processes for i in (0, 1))
        yield from gather_object(work(batch[start:end]))
