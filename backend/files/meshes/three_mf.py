"""A reader for 3MF.

Assimp ignores its unit, and the objects that slicers keep in other parts of the archive.
"""

import io
import zipfile
from collections.abc import Iterator
from functools import cache
from xml.etree.ElementTree import Element, fromstring

import numpy as np

from ...checks.body import require_face_limit
from ...errors import ShapewrightError
from ...geometry.mesh import Mesh
from ...geometry.shells import MAX_SHELLS
from .mesh_file import MeshFile, triangle_mesh

_UNITS = {"micron": 1e-6, "millimeter": 1e-3, "centimeter": 0.01, "inch": 0.0254, "foot": 0.3048, "meter": 1}
_PATH = "{http://schemas.microsoft.com/3dmanufacturing/production/2015/06}path"
_MAX_BYTES = 2**29


def read(data: bytes) -> MeshFile:
    """Return a mesh for each object that the file's build places."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        entries = [entry for entry in archive.infolist() if entry.filename.endswith((".model", ".rels"))]
        if sum(entry.file_size for entry in entries) > _MAX_BYTES:
            raise ShapewrightError(
                f"Unpacked, it is over the limit of {_MAX_BYTES >> 20} MB. Decimate the mesh first."
            )
        parts = {f"/{entry.filename}": archive.read(entry) for entry in entries}
    require_face_limit(sum(part.count(b"<triangle ") for part in parts.values()))
    (start,) = (
        "/" + link.attrib["Target"].lstrip("/")
        for link in fromstring(parts["/_rels/.rels"])
        if link.attrib["Type"].endswith("/3dmodel")
    )
    model, mesh_of = cache(lambda path: fromstring(parts[path])), cache(_mesh)
    objects = cache(lambda path: {each.get("id"): each for each in model(path).iterfind("./*/{*}object")})

    def placed(
        reference: Element, path: str, parent_matrix: np.ndarray
    ) -> Iterator[tuple[Element, np.ndarray]]:
        path, matrix = reference.get(_PATH, path), np.eye(4)
        if numbers := reference.get("transform"):
            matrix[:3] = np.array(numbers.split(), float).reshape(4, 3).T
        target = objects(path)[reference.get("objectid")]
        yield target, parent_matrix @ matrix
        for component in target.iterfind("{*}components/{*}component"):
            yield from placed(component, path, parent_matrix @ matrix)

    found = []
    for item in model(start).iterfind("{*}build/{*}item"):
        for each in placed(item, start, np.eye(4)):
            found.append(each)
            if len(found) > MAX_SHELLS:
                raise ShapewrightError(f"It places over {MAX_SHELLS:,} objects, which is the limit.")
    found = [(target, matrix) for target, matrix in found if target.get("type", "model") == "model"]
    require_face_limit(sum(len(mesh_of(target).faces) for target, _ in found))
    meshes = [
        (target.get("name") or f"object {target.get('id')}", mesh_of(target).transformed(matrix))
        for target, matrix in found
    ]
    return MeshFile(meshes, "z", _UNITS[model(start).get("unit", "millimeter")])


def _mesh(target: Element) -> Mesh:
    for feature in ("beamlattice", "booleanshape", "displacementmesh"):
        if target.find(f".//{{*}}{feature}") is not None:
            raise ShapewrightError(f"It uses 3MF's {feature}, which cannot be read. Export plain triangles.")
    vertices = [[row.attrib[key] for key in "xyz"] for row in target.iterfind("{*}mesh/{*}vertices/*")]
    faces = [[row.attrib[f"v{n}"] for n in "123"] for row in target.iterfind("{*}mesh/{*}triangles/*")]
    return triangle_mesh(np.array(vertices, float).reshape(-1, 3), np.array(faces, int).reshape(-1, 3))
