"""Choosing the device on which a local model runs. torch is imported only when one is chosen."""

import os
import re
from enum import StrEnum
from typing import Any

from twinread.errors import InputError, Message


class Device(StrEnum):
    """Where the user wants a local model to run."""

    AUTO = "auto"
    GPU = "gpu"
    CPU = "cpu"

    @property
    def label(self) -> Message:
        return {
            self.AUTO: Message("A GPU if there is one, otherwise the CPU"),
            self.GPU: Message("A GPU only"),
            self.CPU: Message("The CPU"),
        }[self]


class NoGpuError(InputError):
    def __init__(self, cause: Message) -> None:
        super().__init__(cause)
        self.cause = cause


def choose_device(wanted: Device) -> Any:
    """Return the torch device. Raises NoGpuError if a GPU was asked for and cannot be used.

    Naming a GPU in CUDA_VISIBLE_DEVICES also asks for one.
    """
    import torch

    if wanted == Device.CPU:
        return torch.device("cpu")
    if gpu := torch.accelerator.current_accelerator(check_available=True):
        return gpu
    if wanted == Device.AUTO and not re.match(
        r"\d|GPU-|MIG-", os.environ.get("CUDA_VISIBLE_DEVICES", "")
    ):
        return torch.device("cpu")
    if torch.accelerator.current_accelerator():
        cause = Message(
            "A GPU was asked for, but torch %(version)s cannot use one. Check the driver with "
            "nvidia-smi, and CUDA_VISIBLE_DEVICES. To use the CPU, choose the device “cpu”.",
            version=torch.__version__,
        )
    else:
        cause = Message(
            "A GPU was asked for, but torch %(version)s was built without GPU support. Install "
            "a build for your GPU. To use the CPU, choose the device “cpu”.",
            version=torch.__version__,
        )
    raise NoGpuError(cause)


def weights_type(device: Any) -> Any:
    """Return the type for weights that are not trained: bfloat16 on CUDA, otherwise float32."""
    import torch

    return torch.bfloat16 if device.type == "cuda" else torch.float32


def describe(device: Any, dtype: Any) -> str:
    """Return a description such as "NVIDIA H100 80GB HBM3, bfloat16" or "CPU, float32"."""
    import torch

    name = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type.upper()
    return f"{name}, {str(dtype).removeprefix('torch.')}"
