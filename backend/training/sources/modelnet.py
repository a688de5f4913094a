"""Reading ModelNet10: one `CATEGORY.tar.xz` of `CATEGORY/{train,test}/*.off` per category."""

import io
import tarfile
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import trimesh

from ...errors import ShapewrightError
from ...geometry.mesh import Mesh
from .categories import CATEGORIES

_SETTINGS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
LOFT_SOURCES: dict[str, list[str]] = _SETTINGS["loft_sources"]
"""For each category whose trees are bare boxes, the ModelNet categories that supply its lofts."""


def archives(data: Path) -> dict[str, Path]:
    """Return the archive of each category under `data/modelnet10`."""
    folder = data / "modelnet10"
    found = {name: path for name in CATEGORIES if (path := folder / f"{name}.tar.xz").is_file()}
    if not found:
        raise ShapewrightError(f"{folder} holds no archive such as chair.tar.xz.")
    return found


def read(archive: Path, category: str) -> Iterator[tuple[Mesh, bool]]:
    """Yield each mesh, in metres, facing -Y and on the floor, and whether it is in the test split."""
    with tarfile.open(archive, "r|xz") as tar:
        for member in tar:
            file = tar.extractfile(member) if member.name.endswith(".off") else None
            if file is None:
                continue
            loaded = trimesh.exchange.off.load_off(io.BytesIO(file.read()))
            mesh = Mesh(loaded["vertices"], loaded["faces"])
            with suppress(ShapewrightError):  # It is flat.
                yield mesh.transformed(CATEGORIES[category].placement(mesh.vertices)), "/test/" in member.name
