"""Data-parallel work under `torchrun`. In a single process these functions do nothing."""

import importlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta

import torch
from torch import Tensor, distributed, nn

from ..errors import ShapewrightError


def rank() -> int:
    """Return this process's rank. Rank 0 writes the files."""
    return int(os.environ.get("RANK", 0))


def count() -> int:
    """Return the number of processes on all machines (the world size)."""
    return int(os.environ.get("WORLD_SIZE", 1))


def local_count() -> int:
    """Return how many of the processes are on this machine."""
    return int(os.environ.get("LOCAL_WORLD_SIZE", 1))


def select_gpu() -> None:
    """Make `cuda` mean this rank's GPU. With more ranks than GPUs, they share them in turn."""
    if "LOCAL_RANK" in os.environ:
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())


@contextmanager
def process_group(device: torch.device) -> Iterator[None]:
    """Open the process group. Its timeout is long, since ranks wait while one prepares data."""
    if count() == 1:
        yield
        return
    if device.type == "cuda":
        if local_count() > (gpus := torch.cuda.device_count()):
            raise ShapewrightError(f"Training needs a GPU for each process. Use --nproc-per-node {gpus}.")
        select_gpu()
    # Optimizers import this. Imported after the group is made, it keeps the group as a default argument,
    # and the group's threads, which then never end, sometimes abort the process as it exits.
    importlib.import_module("torch.distributed.nn")
    backend = "nccl" if device.type == "cuda" and distributed.is_nccl_available() else "gloo"
    distributed.init_process_group(backend, timeout=timedelta(hours=12))
    try:
        yield
    finally:
        distributed.destroy_process_group()


def broadcast_state(network: nn.Module) -> None:
    """Copy rank 0's weights to every process."""
    for tensor in network.state_dict().values() if count() > 1 else ():
        distributed.broadcast(tensor, 0)


def average_gradients(parameters: Iterable[Tensor], seconds: float) -> float:
    """Average the gradients over all processes, and return the mean of their elapsed `seconds`.

    Using that mean as the clock makes all processes stop at the same step.
    """
    if count() == 1:
        return seconds
    trained = [each for each in parameters if each.requires_grad]
    gradients = [torch.zeros_like(each) if each.grad is None else each.grad for each in trained]
    flat = torch.cat([*(each.flatten() for each in gradients), gradients[0].new_tensor([seconds])]) / count()
    distributed.all_reduce(flat)
    for parameter, gradient in zip(trained, flat[:-1].split([each.numel() for each in trained]), strict=True):
        parameter.grad = gradient.view_as(parameter)
    return float(flat[-1])


def barrier() -> None:
    """Wait until every process gets here."""
    if count() > 1:
        distributed.barrier()
