"""Readers for OBJ, OFF, PLY, STL, FBX and COLLADA, which clean up a file and pass it to Assimp or trimesh."""

import io
import json
import re
import struct
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import trimesh

from ...checks.body import require_face_limit
from ...errors import ShapewrightError
from ...geometry.mesh import Mesh, concatenate
from .mesh_file import Y_UP_TO_Z_UP, MeshFile, triangle_mesh

_TIMEOUT_SECONDS, _TIMEOUT_PER_BYTE = 30, 2e-6
"""Assimp is stopped after this long, since a damaged file can make it hang."""
_ODD_VERTEX = re.compile(rb"\nv (?!(?: *+-?\d[-+.\de]*+){3}(?:(?: ++\d[.\d]*+){3})? *+\n)")
_MAX_OFFSET = 100
"""A shape further from the origin than this many of its own lengths is distorted by float32."""
_DEFORMED_MESSAGE = "It has {}, which can be applied only in glTF. Export it as GLB."


def read_obj(data: bytes) -> MeshFile:
    """Return a mesh for each object or group. Material files are never opened."""
    require_face_limit(data.count(b"\nf "))
    text = _normalized_text(data).replace(b"\\\n", b" ") + b"\n"
    require_face_limit(text.count(b"\nf "))
    if b"\nf " not in text:
        if b"\nsurf " in text:
            raise ShapewrightError("It holds NURBS surfaces, and no faces. Export it as a mesh.")
        return MeshFile([])
    text = text.replace(b"mtllib", b"#").replace(b"usemtl", b"#")
    if not _ODD_VERTEX.search(text):
        with suppress(ValueError):
            meshes = _assimp(text, "obj")[0]
            bounds = np.concatenate([mesh.bounds for _, mesh in meshes])
            if np.abs(bounds).max() < _MAX_OFFSET * np.ptp(bounds, axis=0).max():
                return MeshFile(meshes)
    text, origin = _plain_obj(text)
    return MeshFile(
        [(name, Mesh(mesh.vertices + origin, mesh.faces)) for name, mesh in _assimp(text, "obj")[0]]
    )


def _plain_obj(text: bytes) -> tuple[bytes, np.ndarray]:
    """Return the text with only plain vertices and faces, moved near the origin; and how far it was moved.

    Assimp skips a vertex that it cannot parse, keeps single precision, and here refuses lines and points.
    """
    lines = re.sub(rb"#.*", b"", text).split(b"\n")
    origin = None
    for number, line in enumerate(lines):
        keyword, *values = line.split() or [b""]
        if keyword == b"v":
            try:
                x, y, z = (float(value.replace(b",", b".")) for value in values[:3])
            except ValueError:
                raise ValueError(
                    f"line {number} is not a vertex: {line[:60].decode(errors='replace')}"
                ) from None
            origin = origin or (x, y, z)
            lines[number] = b"v %.9g %.9g %.9g" % (x - origin[0], y - origin[1], z - origin[2])
        elif keyword in (b"l", b"p") or (keyword == b"f" and len(values) < 3):
            lines[number] = b""
    return b"\n".join(lines), np.array(origin)


def read_off(data: bytes) -> MeshFile:
    """Return the file's one mesh."""
    header = re.compile(rb"OFF\s*(\d+)\s+(\d+)\s+\d+")
    if stated := header.search(data[:4096]):
        require_face_limit(int(stated[2]))
    text = re.sub(rb"\n\n+", b"\n", re.sub(rb"#.*", b"", _normalized_text(data))).strip()
    if not (stated := header.search(text[:4096])):
        raise ValueError("it does not start with OFF and three counts")
    require_face_limit(faces := int(stated[2]))
    if text.count(b"\n", stated.end()) < int(stated[1]) + faces:
        raise ValueError("it is cut short")
    # Assimp's OFF reader drops faces of over nine corners. The same rows are a valid PLY body.
    rows = text[stated.end() :].partition(b"\n")[2]
    return _ply_by_assimp(
        b"ply\nformat ascii 1.0\nelement vertex %b\nproperty float x\nproperty float y\nproperty float z\n"
        b"element face %b\nproperty list int int vertex_indices\nend_header\n%b\n"
        % (stated[1], stated[2], rows),
        faces,
    )


def read_ply(data: bytes) -> MeshFile:
    """Return the file's one mesh."""
    binary = b"format binary" in data[:200]
    if stated := re.search(rb"element face (\d+)", data[:4096]):
        require_face_limit(int(stated[1]))
    data = data if binary else _normalized_text(data).strip() + b"\n"
    header, found, _ = data[:65536].partition(b"end_header")
    if not found:
        raise ValueError("it has no header")
    counts = {name: int(count) for name, count in re.findall(rb"element +(\w+) +(\d+)", header)}
    require_face_limit(faces := counts.get(b"face", 0))
    if not faces:
        return MeshFile([])
    if not binary:
        data = re.sub(rb"\n\n+", b"\n", data)
        if data.count(b"\n", data.index(b"end_header")) <= sum(counts.values()):
            raise ValueError("it is cut short")
        return _ply_by_assimp(data, faces)
    if sum(counts.values()) > len(data):
        raise ValueError("it is cut short")
    try:  # trimesh maps triangles straight into memory, but takes every face to be the size of the first.
        loaded = trimesh.exchange.ply.load_ply(io.BytesIO(data), fix_texture=False, skip_materials=True)
    except ValueError:
        loaded = {}
    if np.shape(loaded.get("faces", ())) == (faces, 3):
        return MeshFile([("mesh", triangle_mesh(loaded["vertices"], loaded["faces"]))])
    return _ply_by_assimp(data, faces)


def _ply_by_assimp(data: bytes, faces: int) -> MeshFile:
    meshes = [("mesh", mesh) for _, mesh in _assimp(data, "ply")[0]] if faces else []
    return MeshFile(meshes)


def read_stl(data: bytes) -> MeshFile:
    """Return a mesh for a binary file, or for each solid of a text file."""
    faces = int.from_bytes(data[80:84], "little")
    held, spare = divmod(len(data) - 84, 50)
    if faces < held and not spare and data[84 + 50 * faces :].strip(b"\0 \r\n"):
        raise ValueError(f"it states {faces:,} triangles, but holds {held:,}")
    # Binary files may start with "solid" too. Four letters of text read as a count of over 150 million.
    if 0 < faces <= held and not data.startswith((b"\xff\xfe", b"\xfe\xff")):
        require_face_limit(faces)
        loaded = trimesh.exchange.stl.load_stl_binary(io.BytesIO(data[: 84 + 50 * faces]))
        return MeshFile([("mesh", triangle_mesh(loaded["vertices"], loaded["faces"]))])
    require_face_limit(data.count(b"endfacet"))
    if b"facet" not in data[:4096].lower().replace(b"\0", b""):
        raise ValueError(
            f"it is cut short of the {faces:,} triangles that it states" if faces else "it is empty"
        )
    text = _normalized_text(data).strip().lower() + b"\n"
    require_face_limit(text.count(b"endfacet"))
    if b"endsolid" not in text[text.rfind(b"endfacet") :]:
        raise ValueError("it is cut short")
    return MeshFile(_assimp(text[max(text.find(b"solid"), 0) :], "stl")[0])


def read_fbx(data: bytes) -> MeshFile:
    """Return a mesh for each model, with the axis and the unit of the file's global settings."""
    lengths = [int.from_bytes(n, "little") for n in re.findall(rb"(?s)\x12PolygonVertexIndexi(.{4})", data)]
    require_face_limit((sum(lengths) + sum(map(int, re.findall(rb"PolygonVertexIndex: \*(\d+)", data)))) // 3)
    if re.search(rb'Deformer(S\x07\0\0\0|::[^"\n]*", ")Cluster', data):
        raise ShapewrightError(_DEFORMED_MESSAGE.format("a skin"))
    if any(_fbx_numbers(data, b"DeformPercent")):
        raise ShapewrightError(_DEFORMED_MESSAGE.format("a blend shape in use"))
    meshes, root = _assimp(data, "fbx")
    return _with_stated_frame(meshes, root, 0.01 * next(iter(_fbx_numbers(data, b"UnitScaleFactor")), 1))


def _fbx_numbers(data: bytes, name: bytes) -> list[float]:
    """Return the values of every property of this name, in a binary or a text file."""
    binary = re.findall(rb"(?s)%b(?<=[\0\r]%b)(?:S.\0\0\0[\w+]*?)*?D(.{8})" % (name, name), data)
    text = re.findall(rb'"%b",(?:\s*"[^"]*",)*\s*([-+.\de]+)' % name, data)
    return [struct.unpack("<d", number)[0] for number in binary] + list(map(float, text))


def read_collada(data: bytes) -> MeshFile:
    """Return a mesh for each node, with the axis and the unit of the file's asset element."""
    require_face_limit(
        sum(map(int, re.findall(rb'<(?:triangles|polylist|polygons) [^>]*?count="(\d+)', data)))
    )
    if b"<instance_controller" in data:
        raise ShapewrightError(_DEFORMED_MESSAGE.format("a skin or a morph controller"))
    if outside := re.search(rb'<instance_(?:geometry|node) [^>]*?url="([^#"][^"]*)', data):
        raise ShapewrightError(f"Part of it is in {outside[1].decode(errors='replace')}. Export one file.")
    if b"<instance_geometry" not in data and b"<COLLADA" in data:  # Assimp would draw the nodes as bones.
        return MeshFile([])
    meshes, root = _assimp(re.sub(rb"(?s)<(lines|linestrips) [^>]*[^/]>.*?</\1>", b"", data), "dae")
    return _with_stated_frame(meshes, root, float(np.linalg.norm(root[:3, 0])))


def _with_stated_frame(meshes: list[tuple[str, Mesh]], root: np.ndarray, metres_per_unit: float) -> MeshFile:
    """Read the up axis from the root's matrix, with which Assimp brings every file to Y up."""
    turn = root / [*np.linalg.norm(root[:3, :3], axis=0), 1]
    up = "z" if abs(turn[1, 2]) > 0.5 else "y"
    turn = Y_UP_TO_Z_UP @ turn if up == "z" else turn
    return MeshFile([(name, mesh.transformed(turn)) for name, mesh in meshes], up, metres_per_unit)


def _normalized_text(data: bytes) -> bytes:
    """Return text as UTF-8, with a newline before each line, and no tabs or indentation."""
    text = b"\n" + (data if data.isascii() else trimesh.util.decode_text(data).lstrip("\ufeff").encode())
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    text = text.replace(b"\t", b" ")
    return re.sub(rb"\n +", b"\n", text) if b"\n " in text else text


def _assimp(data: bytes, kind: str) -> tuple[list[tuple[str, Mesh]], np.ndarray]:
    """Return a named mesh for each node, in the root node's coordinates, and the root's matrix."""
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / f"mesh.{kind}").write_bytes(data)
        result = subprocess.run(
            [sys.executable, "-P", Path(__file__).with_name("assimp_process.py"), f"mesh.{kind}"],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT_SECONDS + _TIMEOUT_PER_BYTE * len(data),
        )
    if result.returncode:
        reason = result.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        if "assumes triangulated" in reason:
            reason = "it has loose edges or points among its faces"
        raise ValueError(reason if result.returncode == 1 else "it is damaged")
    offset = result.stdout.index(b"\n") + 1
    nodes, sizes = json.loads(result.stdout[:offset])
    require_face_limit(sum(sizes[index][1] // 3 for *_, indices in nodes for index in indices))
    meshes = []
    for floats, integers in sizes:
        vertices = np.frombuffer(result.stdout, np.float32, floats, offset)
        corners = np.frombuffer(result.stdout, np.uint32, integers, offset + 4 * floats)
        meshes.append(triangle_mesh(vertices.reshape(-1, 3), corners.reshape(-1, 3)))
        offset += 4 * (floats + integers)
    named: list[tuple[str, Mesh]] = []
    world: list[np.ndarray] = []
    for parent, name, matrix, indices in nodes:
        world.append(world[parent] @ matrix if parent >= 0 else np.eye(4))
        if indices:
            named.append(
                (name or "mesh", concatenate([meshes[index] for index in indices]).transformed(world[-1]))
            )
    return named, np.array(nodes[0][2])
