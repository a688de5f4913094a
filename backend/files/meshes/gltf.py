"""The geometry of a glTF 2 file, posed as a viewer shows it before any animation plays.

trimesh and Assimp both ignore instancing, normalized positions, morph weights and skins without
warning, so the accessors are read here.
"""

import base64
import json
import struct
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from scipy.spatial.transform import Rotation

from ...checks.body import MAX_FACES, require_face_limit
from ...errors import ShapewrightError
from ...geometry.mesh import Mesh, concatenate
from ...geometry.shells import MAX_SHELLS
from .mesh_file import MeshFile, triangle_mesh

Json = dict[str, Any]
_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_TRIANGLES, _FAN = 4, 6
"""The modes of a primitive. Between them is a strip, and below them are points and lines."""
_APPLIED = ("KHR_mesh_quantization", "EXT_mesh_gpu_instancing", "KHR_node_visibility")
_APPEARANCE = ("material", "texture", "light", "technique")
"""An extension with one of these words in its name moves no geometry."""


def read(data: bytes, folder: Path) -> MeshFile:
    """Return a mesh for each node of the default scene. Buffers are read from `folder` only."""
    return MeshFile(_Asset(*unpack(data), folder).meshes(), "y", 1.0)


def unpack(data: bytes) -> tuple[Json, memoryview]:
    """Return the JSON document of a .gltf or .glb file, and the latter's binary chunk."""
    if not data.startswith(b"glTF"):
        return json.loads(data), memoryview(b"")
    version, total, length = struct.unpack_from("<3I", data, 4)
    if version != 2:
        raise ValueError(f"it is glTF {version}, and not glTF 2")
    if total > len(data):
        raise ValueError("it is cut short")
    return json.loads(data[20 : 20 + length]), memoryview(data)[28 + length :]


class _Asset:
    def __init__(self, document: Json, chunk: memoryview, folder: Path) -> None:
        self.document, self.chunk, self.folder = document, chunk, folder
        self.buffer = cache(self._buffer)
        for name in document.get("extensionsRequired", []):
            if name not in _APPLIED and not any(word in name for word in _APPEARANCE):
                raise ShapewrightError(
                    f"It needs the glTF extension {name}, which cannot be read. Export it again without that."
                )
        self.nodes: list[Json] = document.get("nodes", [])
        self.world = dict(self._world_matrices())

    def meshes(self) -> list[tuple[str, Mesh]]:
        shown = [index for index in self._visible_nodes() if "mesh" in self.nodes[index]]
        require_face_limit(sum(self._triangle_count(self.nodes[index]) for index in shown))
        return [named for index in shown for named in self._node_meshes(index)]

    def _world_matrices(self) -> Iterator[tuple[int, np.ndarray]]:
        children = [child for node in self.nodes for child in node.get("children", [])]
        if len(set(children)) < len(children):
            raise ValueError("a node has two parents")
        pending = [(index, np.eye(4)) for index in set(range(len(self.nodes))) - set(children)]
        while pending:
            index, parent_matrix = pending.pop()
            node = self.nodes[index]
            if "matrix" in node:
                matrix = parent_matrix @ np.reshape(node["matrix"], (4, 4)).T
            else:
                matrix = parent_matrix @ _matrix(
                    node.get("translation"), node.get("rotation"), node.get("scale")
                )
            yield index, matrix
            pending += [(child, matrix) for child in node.get("children", [])]

    def _visible_nodes(self) -> Iterator[int]:
        scenes = self.document.get("scenes", [])
        if len(scenes) > 1 and "scene" not in self.document:
            raise ShapewrightError(f"It has {len(scenes)} scenes, and no default one. Export one scene.")
        if not scenes:
            yield from sorted(self.world)
            return
        pending = scenes[self.document.get("scene", 0)].get("nodes", [])[::-1]
        while pending:
            if (index := pending.pop()) not in self.world:
                raise ValueError("a node is missing, or is its own ancestor")
            if _extension(self.nodes[index], "KHR_node_visibility").get("visible", True):
                yield index
                pending += self.nodes[index].get("children", [])[::-1]

    def _primitives(self, node: Json) -> list[Json]:
        return [
            primitive
            for primitive in self.document["meshes"][node["mesh"]]["primitives"]
            if primitive.get("mode", _TRIANGLES) >= _TRIANGLES and "POSITION" in primitive["attributes"]
        ]

    def _triangle_count(self, node: Json) -> int:
        accessors, total = self.document["accessors"], 0
        for primitive in self._primitives(node):
            corners = accessors[primitive.get("indices", primitive["attributes"]["POSITION"])]["count"]
            total += corners // 3 if primitive.get("mode", _TRIANGLES) == _TRIANGLES else corners - 2
        copies = max((accessors[index]["count"] for index in _instancing(node).values()), default=1)
        require_face_limit(total * copies)
        if copies > MAX_SHELLS:
            raise ShapewrightError(f"{copies:,} instances is over the limit of {MAX_SHELLS:,}.")
        return total * copies

    def _node_meshes(self, index: int) -> list[tuple[str, Mesh]]:
        node = self.nodes[index]
        if not (primitives := self._primitives(node)):
            return []
        # A mesh has a primitive for each material, and only together do they enclose anything.
        mesh = concatenate([self._posed(primitive, node) for primitive in primitives])
        name = str(node.get("name") or self.document["meshes"][node["mesh"]].get("name") or f"node {index}")
        if "skin" in node:  # The joints alone place a skinned mesh.
            return [(name, mesh)]
        columns = {key: self._accessor(accessor) for key, accessor in _instancing(node).items()}
        instances = [
            _matrix(
                *(columns[k][row] if k in columns else None for k in ("TRANSLATION", "ROTATION", "SCALE"))
            )
            for row in range(max(map(len, columns.values()), default=1))
        ]
        return [(name, mesh.transformed(self.world[index] @ matrix)) for matrix in instances]

    def _posed(self, primitive: Json, node: Json) -> Mesh:
        vertices = self._accessor(primitive["attributes"]["POSITION"]).astype(float)
        weights = node.get("weights", self.document["meshes"][node["mesh"]].get("weights", []))
        for weight, target in zip(weights, primitive.get("targets", []), strict=False):
            if weight and "POSITION" in target:
                vertices += weight * self._accessor(target["POSITION"]).astype(float)
        if "skin" in node:
            vertices = self._skinned(vertices, primitive["attributes"], self.document["skins"][node["skin"]])
        indexed = "indices" in primitive
        corners = self._accessor(primitive["indices"])[:, 0] if indexed else np.arange(len(vertices))
        return triangle_mesh(vertices, _triangles(corners, primitive.get("mode", _TRIANGLES)))

    def _skinned(self, vertices: np.ndarray, attributes: Json, skin: Json) -> np.ndarray:
        joints = np.array([self.world[joint] for joint in skin["joints"]])
        if "inverseBindMatrices" in skin:
            inverse_bind = self._accessor(skin["inverseBindMatrices"]).reshape(-1, 4, 4).swapaxes(1, 2)
            joints = joints @ inverse_bind[: len(joints)]
        points, moved = np.column_stack([vertices, np.ones(len(vertices))]), np.zeros((len(vertices), 4))
        for key in (key for key in attributes if key.startswith("JOINTS_")):
            weights = self._accessor(attributes[key.replace("JOINTS", "WEIGHTS")])
            for joint, weight in zip(self._accessor(attributes[key]).T, weights.T, strict=True):
                moved += weight[:, None] * np.einsum("nij,nj->ni", joints[joint], points)
        if not moved[:, 3].all():
            raise ValueError("its skin leaves a vertex with no joint")
        return moved[:, :3] / moved[:, 3:]

    def _accessor(self, index: int) -> np.ndarray:
        accessor = self.document["accessors"][index]
        dtype, width = np.dtype(_COMPONENTS[accessor["componentType"]]), _WIDTHS[accessor["type"]]
        if (count := accessor["count"]) > 3 * MAX_FACES:
            raise ShapewrightError(f"{count:,} vertices is over the limit. Decimate the mesh first.")
        stored = "bufferView" in accessor
        values = self._view(accessor, dtype, count, width) if stored else np.zeros((count, width), dtype)
        if sparse := accessor.get("sparse"):
            index_type = np.dtype(_COMPONENTS[sparse["indices"]["componentType"]])
            rows = self._view(sparse["indices"], index_type, sparse["count"], 1)[:, 0]
            values = values.copy()
            values[rows] = self._view(sparse["values"], dtype, sparse["count"], width)
        return (values / np.iinfo(dtype).max).clip(-1) if accessor.get("normalized") else values

    def _view(self, reference: Json, dtype: np.dtype, count: int, width: int) -> np.ndarray:
        view = self.document["bufferViews"][reference["bufferView"]]
        data = self.buffer(view["buffer"])[view.get("byteOffset", 0) :][: view["byteLength"]]
        strides = view.get("byteStride", width * dtype.itemsize), dtype.itemsize
        return np.ndarray((count, width), dtype, data, reference.get("byteOffset", 0), strides)

    def _buffer(self, index: int) -> memoryview:
        buffer = self.document["buffers"][index]
        if (uri := buffer.get("uri")) is None:
            return self.chunk
        if uri.startswith("data:"):
            return memoryview(base64.b64decode(uri.partition(",")[2]))
        name = unquote(uri).replace("\\", "/")
        # The name is judged as text first, since merely resolving a network path contacts its host.
        outside = ":" in name or name.startswith("/") or ".." in name.split("/")
        if outside or not (path := self.folder / name).resolve().is_relative_to(self.folder.resolve()):
            raise ShapewrightError(f"It refers to {uri}, but only files beside it are read.")
        if not path.is_file():
            raise ShapewrightError(f"Its geometry is in {name}, which is not beside it.")
        with path.open("rb") as file:
            return memoryview(file.read(min(buffer["byteLength"], path.stat().st_size)))


def _extension(owner: Json, name: str) -> Json:
    return owner.get("extensions", {}).get(name, {})


def _instancing(node: Json) -> dict[str, int]:
    return _extension(node, "EXT_mesh_gpu_instancing").get("attributes", {})


def _matrix(translation: Any, rotation: Any, scale: Any) -> np.ndarray:
    matrix = np.eye(4)
    if rotation is not None:
        matrix[:3, :3] = Rotation.from_quat(np.array(rotation, float)).as_matrix()
    if scale is not None:
        matrix[:3, :3] *= scale
    if translation is not None:
        matrix[:3, 3] = translation
    return matrix


def _triangles(corners: np.ndarray, mode: int) -> np.ndarray:
    if mode == _TRIANGLES:
        return corners.reshape(-1, 3)
    first = np.arange(len(corners) - 2)
    if mode == _FAN:
        return corners[np.column_stack([0 * first, first + 1, first + 2])]
    return corners[np.column_stack([first, first + 1 + first % 2, first + 2 - first % 2])]
