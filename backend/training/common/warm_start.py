"""Starting a network from another pack's, which may know other categories, labels and attributes."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

from torch import Tensor, nn

from ...nn.checkpoint import Network
from ...nn.layers import ConditionEmbedding
from ...nn.mixture import Mixture
from ...parts.model.vae import GraphDecoder

N = TypeVar("N", bound=Network)
_EMBEDDED = {"category": "categories", "label": "labels"}
"""The name of an embedding, and the setting that names its rows."""


def new_network(kind: type[N], start: Path | None, **config: Any) -> N:
    """Return a network with these settings. If the pack `start` has one, it gives the rest and the weights.

    Weights that belong to a name are carried over by that name. A new category or label starts as the
    mean of the old ones, and a new attribute starts with no effect.
    """
    if start is None or not kind.path(start).exists():
        return kind(kind.Config(**config))
    old = kind.load(start)
    new = kind(kind.Config(**asdict(old.config) | config))
    theirs, ours = old.state_dict(), new.state_dict()
    for path, module in new.named_modules():
        if isinstance(module, Mixture):  # It is fitted to the new data.
            theirs = {name: tensor for name, tensor in theirs.items() if not name.startswith(f"{path}.")}
        elif isinstance(module, ConditionEmbedding) and (key := f"{path}.prompt.weight") in theirs:
            theirs[key] = _by_name(theirs[key].T, old.config.attributes, new.config.attributes, zero=True).T
        elif isinstance(module, GraphDecoder):  # The first of its outputs are the labels' logits.
            for key in (f"{path}.heads.weight", f"{path}.heads.bias"):
                theirs[key] = _by_name(theirs[key], old.config.labels, new.config.labels)
        elif isinstance(module, nn.Embedding) and (setting := _EMBEDDED.get(path.rpartition(".")[2])):
            key = f"{path}.weight"
            theirs[key] = _by_name(theirs[key], getattr(old.config, setting), getattr(new.config, setting))
    for name, tensor in theirs.items():
        if name in ours and ours[name].shape == tensor.shape:
            ours[name].copy_(tensor)
    return new


def _by_name(rows: Tensor, old: list[str], new: list[str], zero: bool = False) -> Tensor:
    """Return the first rows, which have the `old` names, in the order of the `new`. Further rows follow."""
    named, rest = rows[: len(old)], rows[len(old) :]
    filler = rows.new_zeros(rows.shape[1:]) if zero else named.mean(dim=0)
    result = rows.new_empty(len(new) + len(rest), *rows.shape[1:])
    for index, name in enumerate(new):
        result[index] = named[old.index(name)] if name in old else filler
    result[len(new) :] = rest
    return result
