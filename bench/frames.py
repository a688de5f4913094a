"""`python -m bench.frames measure CATALOGUES | meshes FOLDER | fit CATALOGUES FOLDER`: up axes and units.

CATALOGUES holds Sweet Home 3D's `.sh3f` files. FOLDER holds other real furniture as `CATEGORY/*/*.obj`, Y up.
"""

import re
import sys
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from backend.errors import ShapewrightError
from backend.files.meshes import frames, reading
from backend.files.meshes.marks import Convention, Trust
from backend.geometry.mesh import Mesh, concatenate
from backend.requests import UNITS

from . import catalogue

_FURNITURE = re.compile(r"(chair|table|sofa|couch|bed|cabinet|cupboard|wardrobe|dresser)\b", re.IGNORECASE)
_OTHER_THINGS = re.compile(r"table (fan|lamp|tennis bat)", re.IGNORECASE)
_IN_METRES = ("basemesh_", "aws_house_")
_UNMARKED = {
    "OBJ": Convention(Trust.HABIT, "y"),
    "PLY": Convention(Trust.HABIT, "z"),
    "STL": Convention(Trust.DEFAULT, "z", printable=True),
}
"""An STL with an empty header cannot be told from Blender's."""
_RIDGE = 0.02


def _whole(path: Path, unit: str) -> Mesh:
    return concatenate([mesh for _, mesh in reading.read_meshes(path, "y", unit)])


def _furniture(archives: str, unpacked: str) -> Iterator[tuple[catalogue.Item, Mesh, str]]:
    """Yield each piece that is upright and at its listed size, its mesh, and its half of the catalogue."""
    for item in catalogue.items(Path(archives), Path(unpacked)):
        if _FURNITURE.search(item.name) and not _OTHER_THINGS.search(item.name):
            mesh = _whole(item.model, "cm")
            if np.allclose(mesh.extents, item.size, rtol=0.05) and item.rotation[1, 1] > 0.99:
                yield item, mesh, ("tuned", "held out")[zlib.crc32(item.identity.encode()) % 2]


def _outcome(meshes: list[Mesh], convention: Convention, up: str, unit: str) -> str:
    try:
        return "right" if frames.choose(meshes, None, None, convention) == (up, UNITS[unit]) else "WRONG"
    except ShapewrightError:
        return "refused"


def _outcomes_by_format(mesh: Mesh) -> Iterator[tuple[str, str]]:
    """Yield the outcome for a shape in each unmarked format, axis and unit."""
    for up, turn in (("y", reading.Y_UP_TO_Z_UP.T), ("z", np.eye(4))):
        for unit, size in UNITS.items():
            saved = [mesh.transformed(np.diag([1 / size] * 3 + [1]) @ turn)]
            for kind, convention in _UNMARKED.items():
                yield f"{kind}, {up} up, {unit}", _outcome(saved, convention, up, unit)


def _report(outcomes: list[tuple[str, str, str]]) -> None:
    for group in sorted({group for group, *_ in outcomes}):
        own = [(outcome, name) for each, outcome, name in outcomes if each == group]
        wrong = [name for outcome, name in own if outcome == "WRONG"]
        print(group, dict(Counter(outcome for outcome, _ in own)), *wrong)


def measure(archives: str) -> None:
    """Print how many of the catalogue's files are read rightly, refused or read wrongly, with no flags."""
    outcomes = []
    with tempfile.TemporaryDirectory() as unpacked:
        for item, mesh, half in _furniture(archives, unpacked):
            file, convention = reading.parse(item.model)
            outcome = _outcome([mesh for _, mesh in file.meshes], convention, "y", "cm")
            outcomes.append((f"as shipped, {half}", outcome, item.identity))
            outcomes += [(*each, f"{item.identity} ({half})") for each in _outcomes_by_format(mesh)]
    _report(outcomes)


def meshes(folder: str) -> None:
    """Print the outcomes for the folder's meshes that are in metres and are not from Sweet Home 3D."""
    paths = [path for path in sorted(Path(folder).glob("*/*/*.obj")) if path.name.startswith(_IN_METRES)]
    _report([(*each, path.stem) for path in paths for each in _outcomes_by_format(_whole(path, "m"))])


def fit(archives: str, folder: str) -> None:
    """Print `frames.toml`'s weights, from a logistic regression on half the catalogue and the folder."""
    with tempfile.TemporaryDirectory() as unpacked:
        shapes = [mesh for _, mesh, half in _furniture(archives, unpacked) if half == "tuned"]
    paths = sorted(Path(folder).glob("*/train/*.obj"))
    shapes += [_whole(path, "m") for path in paths if not path.name.startswith(("sh3d_", "quaternius_house"))]
    rows, quarter_turn = [], np.array([[0.0, -1, 0, 0], [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
    for mesh in shapes:
        for _ in range(4):  # Each side in turn is the one that the wrong reading lays on the floor.
            mesh = mesh.transformed(quarter_turn)
            right, wrong = (frames.FileGeometry([mesh]).candidates[up].evidence for up in "zy")
            rows.append([right[name] - wrong[name] for name in right])
    gaps = np.array(rows)
    weights = minimize(
        lambda w: np.logaddexp(0, -gaps @ w).sum() / 4 + _RIDGE * w @ w, np.zeros(gaps.shape[1])
    ).x
    print(f"# {len(shapes)} shapes; the right axis wins {np.mean(gaps @ weights > 0):.1%} of their readings.")
    print(*(f"{name} = {weight:.2f}" for name, weight in zip(right, weights, strict=True)), sep="\n")


if __name__ == "__main__":
    {"measure": measure, "meshes": meshes, "fit": fit}[sys.argv[1]](*sys.argv[2:])  # type: ignore[operator]
