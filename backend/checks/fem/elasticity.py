"""Linear elasticity of a free body, with a Young's modulus and a density of 1.

Displacements and forces are `(3 nodes, cases)`.
"""

from functools import cached_property

import numpy as np
from scipy import linalg, sparse

from ...errors import ShapewrightError
from ...geometry.box import CORNERS
from ...runtime.threads import one_blas_thread
from . import elements
from .cholesky import CholeskyFactor
from .volume_mesh import VolumeMesh

MODES = 12
_AIR = 1e-10
"""The stiffness of a cell's empty part, without which a sliver's nodes would be undetermined."""
_BLOCK, _KRYLOV_STEPS = 12, 5
_FEWEST_SKIN_POINTS = 16


class ElasticBody:
    """A volume mesh's matrices, factorized once for every question."""

    def __init__(self, mesh: VolumeMesh) -> None:
        self.mesh, positions = mesh, mesh.positions
        self.volume = float(mesh.moments[:, 0].sum())
        count = len(positions)
        keys, entry = np.unique(mesh.nodes[:, :, None] * count + mesh.nodes[:, None], return_inverse=True)
        total = sparse.csc_array((np.ones(entry.size), entry.ravel(), np.arange(entry.size + 1)))
        pattern = keys % count, np.searchsorted(keys, count * np.arange(count + 1))
        self.mass = sparse.csr_array((total @ elements.mass(mesh.moments).ravel(), *pattern))

        air = _AIR * elements.WHOLE_CELL * mesh.step.prod() / 8
        blocks = elements.stiffness(mesh.moments + air, mesh.step)
        slides = np.tile(np.eye(3), (count, 1, 1))
        rigid = np.concatenate(
            [slides, np.cross(slides, (positions - positions.mean(0))[:, None]).swapaxes(1, 2)], 2
        )
        # Springs against one element's rigid motion hold the body, and carry nothing of a balanced load.
        anchor = mesh.moments[:, 0].argmax()
        held = np.linalg.qr(rigid[mesh.nodes[anchor]].reshape(-1, 6))[0].reshape(20, 3, 6)
        blocks[anchor] += np.abs(blocks[anchor]).max() * np.einsum("aik,bjk->abij", held, held)
        self.blocks = blocks
        """Each element's stiffness."""
        self._rigid = self._orthonormal(rigid.reshape(-1, 6))
        self._inertia = self.apply_mass(self._rigid)

    @cached_property
    def _factor(self) -> CholeskyFactor:
        try:
            return CholeskyFactor(self.blocks, self.mesh.nodes, self.mesh.cell)
        except np.linalg.LinAlgError as error:
            raise ShapewrightError("The mesh is too thin to have any strength.") from error

    def apply_mass(self, accelerations: np.ndarray) -> np.ndarray:
        """The mass matrix times some columns."""
        return (self.mass @ accelerations.reshape(len(accelerations) // 3, -1)).reshape(accelerations.shape)

    def displace(self, forces: np.ndarray) -> np.ndarray:
        """The deformation under forces. Whatever part of them is unbalanced accelerates the body."""
        moved = self._factor.solve(forces - self._inertia @ (self._rigid.T @ forces))
        return moved - self._rigid @ (self._inertia.T @ moved)

    def supported(self, forces: np.ndarray, supports: np.ndarray) -> np.ndarray:
        """The displacement under one column of forces, when each column of `supports` cannot move."""
        free = self.displace(np.column_stack([forces, supports]))
        leverage = supports.T @ self._rigid
        system = np.block([[supports.T @ free[:, 1:], leverage], [leverage.T, np.zeros((6, 6))]])
        wanted = -np.concatenate([supports.T @ free[:, 0], self._rigid.T @ forces])
        return (
            free[:, 0] + np.column_stack([free[:, 1:], self._rigid]) @ linalg.lstsq(system, wanted, 1e-15)[0]
        )

    @cached_property
    @one_blas_thread()
    def modes(self) -> tuple[np.ndarray, np.ndarray]:
        """The lowest `MODES` elastic eigenvalues, which are angular frequencies squared, and their shapes.

        Block Lanczos iteration on the inverse, since a block costs little more than one vector.
        """
        block = np.random.default_rng(0).standard_normal((len(self._rigid), _BLOCK))
        block, known, weighed, images = self.displace(self.apply_mass(block)), self._rigid, self._inertia, []
        for _ in range(min(_KRYLOV_STEPS, len(known) // _BLOCK - 2)):
            for _ in range(2):
                block = self._orthonormal(block - known @ (weighed.T @ block))
            forces = self.apply_mass(block)
            known, weighed = np.column_stack([known, block]), np.column_stack([weighed, forces])
            images.append(block := self.displace(forces))
        inverses, mixes = np.linalg.eigh(weighed[:, 6:].T @ (stacked := np.column_stack(images)))
        lowest = slice(-1, -MODES - 1, -1)
        return 1 / inverses[lowest].clip(1e-12), stacked @ (mixes / inverses)[:, lowest]

    def _orthonormal(self, block: np.ndarray) -> np.ndarray:
        sizes, mixes = np.linalg.eigh(block.T @ self.apply_mass(block))
        return block @ (mixes / np.sqrt(sizes.clip(1e-15 * sizes.max())))

    @cached_property
    def probes(self) -> np.ndarray:
        """The rows of the skin where stress is read: each element's outermost points, towards its corners."""
        surface_points = self.mesh.surface_points
        order = np.argsort(surface_points.element, kind="stable")
        _, starts, counts = np.unique(surface_points.element[order], return_index=True, return_counts=True)
        reach = surface_points.points[order] @ CORNERS.T
        outermost = (reach == np.maximum.reduceat(reach, starts).repeat(counts, axis=0)).any(axis=1)
        return order[outermost & (counts >= min(_FEWEST_SKIN_POINTS, counts.max())).repeat(counts)]

    def slopes(self, rows: np.ndarray) -> list[sparse.csr_array]:
        """What `stress` needs, for these rows of the skin."""
        return [self.mesh.interpolation_matrix(rows, axis) for axis in range(3)]


def stress(slopes: list[sparse.csr_array], displacements: np.ndarray) -> np.ndarray:
    """`(points, cases, 3, 3)` tensors."""
    by_node = displacements.reshape(slopes[0].shape[1], -1)
    gradient = np.array([(each @ by_node).reshape(each.shape[0], 3, -1) for each in slopes]).transpose(
        1, 3, 2, 0
    )
    return hooke((gradient + gradient.swapaxes(2, 3)) / 2)


def hooke(strain: np.ndarray) -> np.ndarray:
    """The stress of `(..., 3, 3)` strains."""
    return 2 * elements.SHEAR * strain + elements.LAME * np.einsum("...ii", strain)[..., None, None] * np.eye(
        3
    )


def von_mises(stresses: np.ndarray) -> np.ndarray:
    """One number for each tensor."""
    squares = np.einsum("...ij,...ij", stresses, stresses)
    return np.sqrt((1.5 * squares - np.einsum("...ii", stresses) ** 2 / 2).clip(0))
