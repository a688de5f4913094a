"""Starting a network from another pack's, which may know other categories and labels."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

from torch import nn

from ..mixture import Mixture
from ..weights import Network

N = TypeVar("N", bound=Network)

_NAMED = {"category": "categories", "label": "labels"}
"""Embeddings, and the lists that name their rows."""


def new_network(kind: type[N], start: Path | None, **config: Any) -> N:
    """With these settings. If the pack `start` has such a network: with its other settings and its weights.

    A category or label that it lacks starts as the mean of those that it has.
    """
    if start is None or not kind.path(start).exists():
        return kind(kind.Config(**config))
    old = kind.load(start)
    new = kind(kind.Config(**asdict(old.config) | config))
    theirs, ours = old.state_dict(), new.state_dict()
    for path, module in new.named_modules():
        if isinstance(module, nn.Embedding) and (key := _NAMED.get(path.rpartition(".")[2])):
            rows = dict(zip(getattr(old.config, key), theirs[f"{path}.weight"], strict=True))
            mean = theirs.pop(f"{path}.weight").mean(dim=0)
            for row, name in zip(ours[f"{path}.weight"], getattr(new.config, key), strict=True):
                row.copy_(rows.get(name, mean))
        elif isinstance(module, Mixture):  # It is fitted to the new data.
            theirs = {name: tensor for name, tensor in theirs.items() if not name.startswith(f"{path}.")}
    for name, tensor in theirs.items():
        if name in ours and ours[name].shape == tensor.shape:
            ours[name].copy_(tensor)
    return new
