"""Weights files: safetensors that carry the network's settings and a checksum.

Hidden matrices are quantized to 8 bits with a scale for each row. All else is stored in half precision.
"""

import json
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any, ClassVar, Self

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from ..errors import ShapewrightError
from ..runtime.atomic import write_atomically
from .layers import HiddenLinear
from .migration import migrate

FORMAT = 3
_SCALES = ".scales"


class Network(nn.Module):
    """A module that is rebuilt from its `Config` dataclass, and has a file of its own in a pack."""

    NAME: ClassVar[str]
    Config: ClassVar[type]

    def __init__(self, config: Any) -> None:
        super().__init__()
        self.config = config

    @property
    def device(self) -> torch.device:
        """The device that holds the parameters."""
        return next(self.parameters()).device

    @classmethod
    def path(cls, pack: Path, variant: str = "") -> Path:
        """Return this network's file in a pack.

        A variant, such as `regularized`, is another set of weights.
        """
        return pack / f"{cls.NAME}{variant and '_'}{variant}.safetensors"

    def save(self, pack: Path, variant: str = "") -> None:
        """Write the weights into a pack."""
        tensors = {name: t.detach().cpu().half().contiguous() for name, t in self.state_dict().items()}
        for name in (
            f"{name}.weight" for name, module in self.named_modules() if isinstance(module, HiddenLinear)
        ):
            matrix = tensors[name].float()
            scales = matrix.abs().amax(dim=1, keepdim=True).clamp(min=1e-12) / 127
            tensors |= {name: (matrix / scales).round().to(torch.int8), name + _SCALES: scales}
        config = json.dumps(asdict(self.config))
        metadata = {"format": str(FORMAT), "config": config, "crc32": _checksum(config, tensors)}
        write_atomically(self.path(pack, variant), save(tensors, metadata))

    @classmethod
    def load(cls, pack: Path, device: torch.device | str = "cpu", variant: str = "") -> Self:
        """Read the weights from a pack, ready for inference."""
        path = cls.path(pack, variant)
        if not path.is_file():
            raise ShapewrightError(f"The weights file {path} is missing. Reinstall its model pack.")
        try:
            with safe_open(path, "pt") as file:
                metadata = file.metadata() or {}
                tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            if int(metadata["format"]) > FORMAT:
                raise ShapewrightError(f"The weights file {path} needs a newer Shapewright.")
            if metadata["crc32"] != _checksum(metadata["config"], tensors):
                raise ValueError("its checksum does not match")
            for name in [name for name in tensors if name + _SCALES in tensors]:
                tensors[name] = tensors[name] * tensors.pop(name + _SCALES)
            version, config = int(metadata["format"]), json.loads(metadata["config"])
            config, tensors = migrate(cls.NAME, version, config, tensors)
            network = cls(cls.Config(**config))
            network.load_state_dict(tensors)
        except (SafetensorError, KeyError, ValueError, TypeError, RuntimeError) as error:
            raise ShapewrightError(
                f"The weights file {path} is damaged ({error}). Reinstall its model pack."
            ) from error
        return network.to(device).eval().requires_grad_(False)


def _checksum(config: str, tensors: dict[str, Tensor]) -> str:
    total = zlib.crc32(config.encode())
    for name in sorted(tensors):
        total = zlib.crc32(tensors[name].numpy().tobytes(), total)
    return f"{total:08x}"
