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
_VOID_STIFFNESS = 1e-10
"""The stiffness of a cell's empty part, without which a sliver's nodes would be undetermined."""
_BLOCK, _KRYLOV_STEPS = 12, 5
_MIN_SURFACE_POINTS = 16


class ElasticBody:
    """A volume mesh's mass and stiffness matrices. The stiffness is factorized once, for all loads."""

    def __init__(self, mesh: VolumeMesh) -> None:
        self.mesh, positions = mesh, mesh.positions
        self.volume = float(mesh.moments[:, 0].sum())
        count = len(positions)
        keys, entry = np.unique(mesh.nodes[:, :, None] * count + mesh.nodes[:, None], return_inverse=True)
        total = sparse.csc_array((np.ones(entry.size), entry.ravel(), np.arange(entry.size + 1)))
        pattern = keys % count, np.searchsorted(keys, count * np.arange(count + 1))
        self.mass = sparse.csr_array((total @ elements.mass(mesh.moments).ravel(), *pattern))

        void = _VOID_STIFFNESS * elements.WHOLE_CELL * mesh.step.prod() / 8
        blocks = elements.stiffness(mesh.moments + void, mesh.step)
        translations = np.tile(np.eye(3), (count, 1, 1))
        rigid = np.concatenate(
            [translations, np.cross(translations, (positions - positions.mean(0))[:, None]).swapaxes(1, 2)], 2
        )
        # Springs against one element's rigid motion make the matrix definite. A balanced load leaves them
        # slack.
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
        """Multiply `(3 * nodes, cases)` accelerations by the mass matrix."""
        return (self.mass @ accelerations.reshape(len(accelerations) // 3, -1)).reshape(accelerations.shape)

    def displace(self, forces: np.ndarray) -> np.ndarray:
        """Return the deformation under forces, with inertia relief: unbalanced force accelerates the body."""
        displacements = self._factor.solve(forces - self._inertia @ (self._rigid.T @ forces))
        return displacements - self._rigid @ (self._inertia.T @ displacements)

    def supported(self, forces: np.ndarray, supports: np.ndarray) -> np.ndarray:
        """Return the displacement under one force vector, with each column of `supports` held at zero."""
        free = self.displace(np.column_stack([forces, supports]))
        leverage = supports.T @ self._rigid
        system = np.block([[supports.T @ free[:, 1:], leverage], [leverage.T, np.zeros((6, 6))]])
        right_side = -np.concatenate([supports.T @ free[:, 0], self._rigid.T @ forces])
        return (
            free[:, 0]
            + np.column_stack([free[:, 1:], self._rigid]) @ linalg.lstsq(system, right_side, 1e-15)[0]
        )

    @cached_property
    @one_blas_thread()
    def modes(self) -> tuple[np.ndarray, np.ndarray]:
        """The lowest `MODES` elastic eigenvalues (angular frequencies squared), and their mode shapes.

        They are found by a fixed number of block Lanczos steps on the inverse of the stiffness.
        """
        block = np.random.default_rng(0).standard_normal((len(self._rigid), _BLOCK))
        block, basis, mass_basis, images = (
            self.displace(self.apply_mass(block)),
            self._rigid,
            self._inertia,
            [],
        )
        for _ in range(min(_KRYLOV_STEPS, len(basis) // _BLOCK - 2)):
            for _ in range(2):
                block = self._orthonormal(block - basis @ (mass_basis.T @ block))
            forces = self.apply_mass(block)
            basis, mass_basis = np.column_stack([basis, block]), np.column_stack([mass_basis, forces])
            images.append(block := self.displace(forces))
        inverses, vectors = np.linalg.eigh(mass_basis[:, 6:].T @ (stacked := np.column_stack(images)))
        lowest = slice(-1, -MODES - 1, -1)
        return 1 / inverses[lowest].clip(1e-12), stacked @ (vectors / inverses)[:, lowest]

    def _orthonormal(self, block: np.ndarray) -> np.ndarray:
        sizes, vectors = np.linalg.eigh(block.T @ self.apply_mass(block))
        return block @ (vectors / np.sqrt(sizes.clip(1e-15 * sizes.max())))

    @cached_property
    def probes(self) -> np.ndarray:
        """The indices of the surface points where stress is read: each element's outermost ones."""
        surface_points = self.mesh.surface_points
        order = np.argsort(surface_points.element, kind="stable")
        _, starts, counts = np.unique(surface_points.element[order], return_index=True, return_counts=True)
        projections = surface_points.points[order] @ CORNERS.T
        outermost = (projections == np.maximum.reduceat(projections, starts).repeat(counts, axis=0)).any(
            axis=1
        )
        return order[outermost & (counts >= min(_MIN_SURFACE_POINTS, counts.max())).repeat(counts)]

    def slopes(self, rows: np.ndarray) -> list[sparse.csr_array]:
        """Return the three matrices from nodal values to x, y and z derivatives at these surface points."""
        return [self.mesh.interpolation_matrix(rows, axis) for axis in range(3)]


def stress(slopes: list[sparse.csr_array], displacements: np.ndarray) -> np.ndarray:
    """Return the `(points, cases, 3, 3)` stress tensors at the points that `slopes` was made for."""
    by_node = displacements.reshape(slopes[0].shape[1], -1)
    gradient = np.array([(each @ by_node).reshape(each.shape[0], 3, -1) for each in slopes]).transpose(
        1, 3, 2, 0
    )
    return hooke((gradient + gradient.swapaxes(2, 3)) / 2)


def hooke(strain: np.ndarray) -> np.ndarray:
    """Return the stresses of `(..., 3, 3)` strains, by Hooke's law."""
    return 2 * elements.SHEAR * strain + elements.LAME * np.einsum("...ii", strain)[..., None, None] * np.eye(
        3
    )


def von_mises(stresses: np.ndarray) -> np.ndarray:
    """Return the von Mises stress of each `(..., 3, 3)` tensor."""
    squares = np.einsum("...ij,...ij", stresses, stresses)
    return np.sqrt((1.5 * squares - np.einsum("...ii", stresses) ** 2 / 2).clip(0))
