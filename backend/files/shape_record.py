"""The layout of a shape's JSON, as types. `shape_json` reads and writes it."""

from typing import Any, Literal, NotRequired, TypedDict

from ..records import Provenance, Scores


class MeshRecord(TypedDict):
    """A mesh whose arrays are base64 of little-endian numbers."""

    corners: int
    """The number of corners of every face: 3 or 4."""
    vertices: str
    faces: str
    uvs: NotRequired[str]
    flat: NotRequired[str]


class JointRecord(TypedDict):
    """The fields of a `Joint`."""

    type: Literal["hinge", "slide", "swivel"]
    axis: list[float]
    origin: list[float]
    limits: list[float]


class PartRecord(TypedDict):
    """One node of the tree. Its boxes and its matrix are in the shape's space."""

    path: str
    label: str
    box: list[float]
    mirrored: bool
    room: list[float]
    """The part's `slot_box`."""
    twins: int | None
    matrix: list[float]
    kind: NotRequired[str]
    code: NotRequired[list[float]]
    joint: NotRequired[JointRecord]
    mesh: NotRequired[int]
    """An index into the shape's `meshes`."""
    material: NotRequired[dict[str, Any]]
    """The fields of a `PartMaterial`."""


class ShapeRecord(TypedDict):
    """A whole shape. Its parts are listed parents first."""

    format: int
    category: str
    generator: str
    seed: int
    scores: Scores
    style: list[float] | None
    provenance: Provenance
    parts: list[PartRecord]
    contacts: list[list[str]]
    meshes: list[MeshRecord]
