"""The training loop that every network shares: a time budget, progress, checkpoints and resume."""

import json
import logging
import math
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save
from torch import Tensor

from ...errors import ShapewrightError
from ...nn.checkpoint import Network
from ...nn.layers import HiddenLinear
from ...runtime import distributed
from ...runtime.atomic import write_atomically
from ...runtime.devices import mixed_precision
from .muon import Muon
from .work_format import WORK_FORMAT

log = logging.getLogger(__name__)

_WARM_UP_STEPS = 60
_DECAY_FRACTION = 0.7


@dataclass(frozen=True)
class Schedule:
    """How one network is trained. The learning rate falls to zero as the time runs out."""

    minutes: float
    batch: int
    learning_rate: float = 2e-3
    weight_decay: float = 0.05
    report_seconds: float = 60
    steps: int = 0
    """If not 0, exactly this many steps are taken, however long they take, so that runs can be compared."""

    def scaled(self, factor: float) -> "Schedule":
        """Return the schedule with its length multiplied by a factor."""
        return replace(self, minutes=self.minutes * factor, steps=math.ceil(self.steps * factor))


class Task(ABC):
    """A network with its data and its loss."""

    network: Network
    variant = ""
    """The variant under which the trained weights are saved in the pack."""

    @abstractmethod
    def losses(self, batch: int, test: bool) -> dict[str, Tensor]:
        """Return the named terms of the loss, on a random batch from the training or the test split."""

    def advance(self, progress: float) -> None:  # noqa: B027
        """Prepare for the next step. `progress` runs from 0 to 1."""

    def metrics(self) -> dict[str, float]:
        """Return any metrics of the trained network on the test split, besides its loss."""
        return {}

    def compile(self) -> None:
        """Fuse the network's hot path with `torch.compile`, where its shapes are fixed."""
        log.info("%s has nothing to compile", self.network.NAME)


def split(held_out: Tensor, test: bool) -> Tensor:
    """Return the mask of one split's rows. Data with no held-out rows is tested on its training rows."""
    return (held_out == test) | ~held_out.any()


def sample_rows(weights: Tensor, count: int) -> Tensor:
    """Sample indices in proportion to their weights. Unlike `multinomial`, it needs no device sync."""
    total = weights.double().cumsum(0)
    return torch.searchsorted(
        total, (1 - torch.rand(count, device=total.device, dtype=total.dtype)) * total[-1]
    )


def fit(task: Task, schedule: Schedule, checkpoint: Path) -> dict[str, float]:
    """Train until the budget is spent, resuming from `checkpoint` if it exists.

    Returns the steps and seconds spent in all runs together.
    """
    network = task.network.train()
    optimizers = _optimizers(network, schedule)
    step, resumed_seconds = _resume(checkpoint, network, optimizers) if checkpoint.exists() else (0, 0.0)
    seconds, first_step, started = resumed_seconds, step + 1, time.monotonic()
    reported, history = resumed_seconds, defaultdict(list)

    def progress() -> float:
        return step / schedule.steps if schedule.steps else seconds / (60 * schedule.minutes)

    distributed.broadcast_state(network)
    torch.manual_seed(step + 10**7 * distributed.rank())
    while progress() < 1:
        task.advance(progress())
        rate = min((step + 1) / _WARM_UP_STEPS, (1 - progress()) / _DECAY_FRACTION, 1)
        step += 1
        with mixed_precision(network.device):
            losses = task.losses(max(schedule.batch // distributed.count(), 2), test=False)
        torch.stack(list(losses.values())).sum().backward()
        if step == first_step:  # Compiling is not training.
            started = time.monotonic()
        seconds = distributed.average_gradients(
            network.parameters(), resumed_seconds + time.monotonic() - started
        )
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = rate * schedule.learning_rate
            optimizer.step()
            optimizer.zero_grad()
        for name, value in losses.items():
            history[name].append(value.detach())
        if seconds >= reported + schedule.report_seconds or progress() >= 1:
            summary = _loss_summary(task, schedule.batch, history)
            if not distributed.rank():
                log.info("%s %3.0f%%  step %d  %s", network.NAME, 100 * min(progress(), 1), step, summary)
                _save(checkpoint, network, optimizers, step, seconds)
            reported, history = seconds, defaultdict(list)
    network.eval()
    return {"steps": step, "seconds": round(seconds)}


def _optimizers(network: Network, schedule: Schedule) -> list[torch.optim.Optimizer]:
    hidden = [module.weight for module in network.modules() if isinstance(module, HiddenLinear)]
    for_muon = set(hidden)
    others = [parameter for parameter in network.parameters() if parameter not in for_muon]
    return [
        Muon(hidden, schedule.weight_decay),
        torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0, fused=True),
    ]


def _loss_summary(task: Task, batch: int, history: dict[str, list[Tensor]]) -> str:
    """Return each loss term as `name train/test`, or raise `ShapewrightError` if training diverged."""
    trained = {name: torch.stack(values).mean() for name, values in history.items()}
    if not all(value.isfinite() for value in trained.values()):
        raise ShapewrightError("Training diverged. The last checkpoint is intact; lower the learning rate.")
    # Gradients stay on, so that a compiled network is not compiled a second time.
    with mixed_precision(task.network.device):
        tests = [{k: v.item() for k, v in task.losses(batch, test=True).items()} for _ in range(4)]
    return "  ".join(
        f"{name} {value:.4f}/{sum(test[name] for test in tests) / len(tests):.4f}"
        for name, value in trained.items()
    )


def _save(
    path: Path, network: Network, optimizers: list[torch.optim.Optimizer], step: int, seconds: float
) -> None:
    tensors = {f"network/{name}": tensor for name, tensor in network.state_dict().items()}
    for number, optimizer in enumerate(optimizers):
        for index, state in optimizer.state_dict()["state"].items():
            tensors |= {f"{number}/{index}/{name}": tensor for name, tensor in state.items()}
    metadata = {"step": str(step), "seconds": str(seconds), "config": json.dumps(asdict(network.config))}
    tensors = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
    write_atomically(path, save(tensors, metadata | WORK_FORMAT))


def _resume(path: Path, network: Network, optimizers: list[torch.optim.Optimizer]) -> tuple[int, float]:
    weights = {}
    states: list[dict[int, dict[str, Tensor]]] = [defaultdict(dict) for _ in optimizers]
    with safe_open(path, "pt") as file:
        metadata = file.metadata()
        # `weighting` is ignored, because the pool's standard deviation is measured again.
        if json.loads(metadata["config"]) | {"weighting": 0} != asdict(network.config) | {"weighting": 0}:
            raise ShapewrightError(
                f"{path} is from another recipe or other data. Choose a new --work folder."
            )
        for key in file.keys():  # noqa: SIM118
            match key.split("/"):
                case ["network", name]:
                    weights[name] = file.get_tensor(key)
                case [number, index, name]:
                    states[int(number)][int(index)][name] = file.get_tensor(key)
    network.load_state_dict(weights)
    for optimizer, state in zip(optimizers, states, strict=True):
        optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
    log.info("%s resumes at step %s", network.NAME, metadata["step"])
    return int(metadata["step"]), float(metadata["seconds"])
