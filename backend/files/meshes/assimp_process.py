"""A script that reads one mesh file with Assimp, which a damaged file can crash.

It prints a line of JSON with the nodes and the meshes' sizes, and then each mesh's float32 vertices and
uint32 indices. It imports neither the backend nor numpy, to keep its start-up short.
"""

import json
import sys

import assimp_py


def main(path: str) -> None:
    """Write the scene to standard output, or exit with Assimp's reason."""
    steps = assimp_py.Process_ValidateDataStructure | assimp_py.Process_Triangulate
    try:
        scene = assimp_py.import_file(path, steps)
    except (RuntimeError, ValueError) as error:
        sys.exit(str(error))
    nodes: list[tuple[int, str, object, object]] = []
    pending: list = [(-1, scene.root_node)]
    while pending:
        parent, node = pending.pop()
        pending += [(len(nodes), child) for child in reversed(node.children or [])]
        nodes.append((parent, node.name, node.transformation, node.mesh_indices or []))
    arrays = [(mesh.vertices, mesh.indices) for mesh in scene.meshes]
    sizes = [[memoryview(array).nbytes // 4 for array in pair] for pair in arrays]
    sys.stdout.buffer.write(json.dumps([nodes, sizes]).encode() + b"\n")
    sys.stdout.buffer.writelines(array for pair in arrays for array in pair)


if __name__ == "__main__":
    main(sys.argv[1])
