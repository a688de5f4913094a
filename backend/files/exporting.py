"""A shape in other programs' formats. Each gives its files' contents, by the ending of their names."""

import itertools
import json
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import manifold3d
import numpy as np
import trimesh

from ..checks.body import Body
from ..errors import ShapewrightError
from ..geometry import shells, solids
from ..geometry.box import Box
from ..geometry.mesh import Mesh
from ..geometry.obb import OrientedBoxes
from ..materials.library import Material
from ..requests import require_export
from ..shape import Part, Shape
from .glb import glb
from .meshes.marks import mark
from .meshes.mesh_file import Y_UP_TO_Z_UP

Files = dict[str, bytes]
_WELD = 0.0025
"""Of the longest side. Parts that the checker counts as touching overlap once each has grown by this."""
_HULL_CELLS = 4


def files(shape: Shape, kind: str, name: str, longest: float | None, material: Material) -> Files:
    """In one of `requests.FORMATS`. The main file comes first."""
    require_export(kind, longest)
    match kind:
        case "glb":
            return {".glb": glb(shape)}
        case "obj":
            return obj(shape, name)
        case "stl":
            return stl(shape, longest)
        case "urdf":
            return urdf(shape, name, material)
    return structurenet(shape)


def obj(shape: Shape, name: str) -> Files:
    """Y up, as Blender reads it: an object per part, with its quads, UVs and material."""
    lines, materials, vertices, corners = [f"# {mark('y', 'm')}", f"mtllib {name}.mtl"], {}, 1, 1
    parts = shape.root.paths()
    for path, placed in zip(shape.mesh_paths(), shape.meshes(), strict=True):
        mesh, material = placed.transformed(Y_UP_TO_Z_UP.T), parts[path].material
        own = material.name.replace(" ", "_")
        materials[own] = "newmtl {}\nKd {} {} {}\nPr {}\nPm {}\n".format(
            own, *material.colour, material.roughness, material.metallic
        )
        uvs = np.zeros((mesh.faces.size, 2)) if mesh.uvs is None else mesh.uvs.reshape(-1, 2)
        numbers = np.stack(
            [vertices + mesh.faces, corners + np.arange(len(uvs)).reshape(mesh.faces.shape)], axis=2
        )
        lines += [
            f"o {path}",
            f"usemtl {own}",
            *("v {:.6f} {:.6f} {:.6f}".format(*row) for row in mesh.vertices.tolist()),
        ]
        lines += ["vt {:.5f} {:.5f}".format(*row) for row in uvs.tolist()]
        lines += ["f " + " ".join(f"{vertex}/{uv}" for vertex, uv in face) for face in numbers.tolist()]
        vertices, corners = vertices + len(mesh.vertices), corners + len(uvs)
    return {".obj": "\n".join([*lines, ""]).encode(), ".mtl": "\n".join(materials.values()).encode()}


def stl(shape: Shape, longest: float | None) -> Files:
    """One watertight solid in millimetres, Z up: at real size, or with this longest side."""
    meshes, length = _closed_meshes(shape), shape.root.box.size.max()
    for growth in (0, 1e-4, _WELD):
        pieces = solids.union([_grown(mesh, growth * length) for mesh in meshes]) or []
        if len(pieces) == 1:
            (whole,) = pieces
            scale = 1000 if longest is None else longest / whole.extents.max()
            # The format has no shared vertices, so faces must still meet two by two once those are merged.
            solid = trimesh.Trimesh(
                ((whole.vertices - [0, 0, whole.bounds[0, 2]]) * scale).astype(np.float32), whole.faces
            )
            if solid.is_watertight:
                return {".stl": _marked_stl(solid, "mm")}
    raise ShapewrightError("The shape's parts do not make one solid. Fix it, or resample the loose part.")


def _closed_meshes(shape: Shape) -> list[Mesh]:
    """Return the shape's meshes, welded where they are open. A trip through glTF splits their vertices."""
    meshes = shape.meshes()
    split = [mesh for mesh in meshes if not mesh.closed]
    return [mesh for mesh in meshes if mesh.closed] + [mended for _, mended in shells.repaired(split)]


def _marked_stl(solid: trimesh.Trimesh, unit: str) -> bytes:
    """Return a binary STL file whose header states its up axis and its unit."""
    return mark("z", unit).encode().ljust(80) + trimesh.exchange.stl.export_stl(solid)[80:]


def _grown(mesh: Mesh, distance: float) -> Mesh:
    """Each by a slightly different distance, so that no two end up flush."""
    middle, own = mesh.bounds.mean(axis=0), 1 + 0.2 * np.sin(1e3 * mesh.vertices[0].sum())
    return Mesh(middle + (mesh.vertices - middle) * (1 + 2 * own * distance / mesh.extents), mesh.faces)


def urdf(shape: Shape, name: str, material: Material) -> Files:
    """One rigid link, with its exact inertia, and convex hulls to collide with."""
    body = Body.of(shape.meshes())
    whole = body.watertight.transformed(body.to_world)
    solid = trimesh.Trimesh(whole.vertices, whole.faces, process=False)
    solid.density = material.density
    hulls = [
        hull
        for mesh in _closed_meshes(shape)
        for hull in _hulls(mesh, 1 if shape.root.children else _HULL_CELLS)
    ]
    files = {
        f"_{label}.stl": _marked_stl(trimesh.Trimesh(mesh.vertices, mesh.faces, process=False), "m")
        for label, mesh in [("visual", whole), *enumerate(hulls)]
    }

    robot = Element("robot", name=name)
    link = SubElement(robot, "link", name=shape.category)
    inertial = SubElement(link, "inertial")
    SubElement(inertial, "origin", xyz=" ".join(f"{value:.6g}" for value in solid.center_mass))
    SubElement(inertial, "mass", value=f"{solid.mass:.6g}")
    SubElement(
        inertial,
        "inertia",
        {
            f"i{'xyz'[i]}{'xyz'[j]}": f"{solid.moment_inertia[i, j]:.6g}"
            for i in range(3)
            for j in range(i, 3)
        },
    )
    for number, ending in enumerate(files):
        SubElement(
            SubElement(SubElement(link, "collision" if number else "visual"), "geometry"),
            "mesh",
            filename=name + ending,
        )
    indent(robot)
    return {".urdf": tostring(robot, "utf-8", xml_declaration=True)} | files


def _hulls(mesh: Mesh, cells: int) -> list[Mesh]:
    """The hull of each piece of a closed mesh within each cell of a grid."""
    if (whole := solids.to_manifold(mesh)) is None:
        raise ShapewrightError("A part's mesh is not closed, so it has no inertia.")
    pieces = [whole]
    for axis, (low, high) in enumerate(mesh.bounds.T):
        for offset in np.linspace(low, high, cells + 1)[1:-1]:
            pieces = [
                half
                for piece in pieces
                for half in piece.split_by_plane(np.eye(3)[axis], offset)
                if not half.is_empty()
            ]
    least = 1e-5 * whole.volume()
    return [
        solids.from_manifold(manifold3d.Manifold.hull(each))
        for piece in pieces
        for each in piece.decompose()
        if each.volume() > least
    ]


def structurenet(shape: Shape) -> Files:
    """The tree of boxes, Y up, with adjacency between siblings.

    Each node's `id` is unique in the file. An edge names two children by their places in `children`.
    """
    ids = itertools.count()

    def node(part: Part) -> dict[str, Any]:
        box: Box = part.box.transformed(Y_UP_TO_Z_UP.T).upright()
        record: dict[str, Any] = {"id": next(ids), "label": part.label, "box": box.numbers}
        if part.children:
            owner = np.array([index for index, child in enumerate(part.children) for _ in child.leaves()])
            touching = owner[
                np.argwhere(OrientedBoxes([leaf.box for leaf in part.leaves()]).overlapping(0.003))
            ]
            record["children"] = [node(child) for child in part.children]
            record["edges"] = [
                {"part_a": a, "part_b": b, "type": "ADJ", "params": []}
                for a, b in np.unique(touching, axis=0).tolist()
                if a != b
            ]
        return record

    return {".structurenet.json": json.dumps(node(shape.root)).encode()}
