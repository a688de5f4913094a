import subprocess
import sys
from copy import deepcopy
from pathlib import Path

import numpy as np

from backend.components.loft import plain_box
from backend.files.shape_json import to_json
from backend.geometry.box import Box, rotation_matrix
from backend.geometry.mesh import Mesh
from backend.shape import Part

ROOT = Path(__file__).resolve().parents[1]


def box(centre, size, turn=(0, 0, 0)):
    return Box(np.array(centre, float), np.array(size, float), rotation_matrix(np.array(turn, float)))


def block(centre, size, turn=(0, 0, 0)):
    placed = box(centre, size, turn)
    return plain_box(placed.size).transformed(placed.frame)


def opened(mesh):
    """With a triangle gone, and the rest wound at random."""
    faces = mesh.triangles[1:].copy()
    flip = np.random.default_rng(0).random(len(faces)) < 0.5
    faces[flip] = faces[flip, ::-1]
    return Mesh(mesh.vertices, faces)


def table_meshes(leg):
    """Four legs of this thickness, then the top."""
    legs = [block((x, y, 0.355), (leg, leg, 0.71)) for x in (-0.5, 0.5) for y in (-0.3, 0.3)]
    return [*legs, block((0, 0, 0.72), (1.2, 0.8, 0.04))]


def group(label, children):
    return Part(label, Box.enclosing(child.box for child in children), children)


def plain_table(gap=0.0, width=1.2):
    """Four legs and a top, with the legs this far short of it."""
    legs = [
        Part("leg", box((x * (width / 2 - 0.1), y * 0.3, (0.7 - gap) / 2), (0.05, 0.05, 0.7 - gap)))
        for x in (-1, 1)
        for y in (-1, 1)
    ]
    return group("table", [group("base", legs), Part("top", box((0, 0, 0.72), (width, 0.8, 0.04)))])


def outside(shape, *paths):
    """All that is stored for the parts that are not at or below the paths."""
    record, prefixes = to_json(shape), tuple(f"{path}/" for path in paths)
    parts = [part for part in record["parts"] if not f"{part['path']}/".startswith(prefixes)]
    return [part | {"mesh": record["meshes"][part["mesh"]]} if "mesh" in part else part for part in parts]


def command(*arguments, status=0):
    """Run the `shapewright` command."""
    result = subprocess.run(
        [sys.executable, "-m", "backend", *map(str, arguments)], cwd=ROOT, capture_output=True, text=True
    )
    assert result.returncode == status, result.stderr
    assert "Traceback" not in result.stderr
    return result


def damaged_copies(record, count):
    """Copies of a JSON record, each with one value at some depth dropped or replaced by junk."""
    junk = [None, -1, 0, 1e300, float("nan"), "", "../x", "__import__('os')", [], [[]], {}, True]
    random = np.random.default_rng(0)
    for _ in range(count):
        holder = copy = deepcopy(record)
        while True:
            keys = list(holder) if isinstance(holder, dict) else range(len(holder))
            key = keys[random.integers(len(keys))]
            if not (isinstance(holder[key], dict | list) and holder[key] and random.random() < 0.8):
                break
            holder = holder[key]
        if random.random() < 0.2:
            del holder[key]
        else:
            holder[key] = junk[random.integers(len(junk))]
        yield copy
