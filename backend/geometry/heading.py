"""A frame that depends only on the shape, so that no verdict depends on where it stands or faces."""

import numpy as np

from .box import rotation_matrix
from .mesh import Mesh


def canonical_frame(mesh: Mesh) -> np.ndarray:
    """The `(4, 4)` matrix that turns the mesh's upright faces to the axes and its bulk to +Y.

    It then stands on the floor under the origin, with a longest side of 1.
    """
    areas = mesh.area_vectors
    normals = areas[:, 0] + 1j * areas[:, 1]
    weights = np.abs(normals)
    fourfold = np.square(np.square(normals / (weights + 1e-300)))
    angle = np.angle(weights @ fourfold)
    for _ in range(2):  # A few slanted faces should not skew the rest.
        angle = np.angle(weights * np.exp(5 * (fourfold * np.exp(-1j * angle)).real) @ fourfold)
    plan = mesh.vertices[:, 0] + 1j * mesh.vertices[:, 1]
    turned = {turn: plan * np.exp(1j * turn) for turn in (-angle / 4, (np.pi - angle) / 4)}
    (turn, plan), other = turned.items()
    if np.ptp(other[1].real) * np.ptp(other[1].imag) < 0.98 * np.ptp(plan.real) * np.ptp(plan.imag):
        turn, plan = other
    middle = (plan.real.min() + plan.real.max() + 1j * (plan.imag.min() + plan.imag.max())) / 2
    longest = max(np.ptp(plan.real), np.ptp(plan.imag), mesh.extents[2])
    lean = (plan[mesh.triangles.T] @ mesh.areas).mean() / mesh.areas.sum() - middle
    along_x = (
        abs(lean.real) > abs(lean.imag)
        if abs(lean) > 1e-3 * longest
        else np.ptp(plan.real) < np.ptp(plan.imag)
    )
    quarters = (1 if lean.real > 0 else 3) if along_x else (0 if lean.imag > 0 else 2)
    middle *= 1j**quarters
    matrix = np.eye(4)
    matrix[:3, :3] = rotation_matrix(np.array([0, 0, turn + quarters * np.pi / 2])) / longest
    matrix[:3, 3] = -np.array([middle.real, middle.imag, mesh.vertices[:, 2].min()]) / longest
    return matrix
