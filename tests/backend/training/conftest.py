"""A tiny data set of made-up tables, in the real data's formats."""

import io
import json
import lzma
import tarfile

import pytest
import trimesh
from helpers import block, command, plain_table

from backend.files.meshes.reading import Y_UP_TO_Z_UP
from backend.geometry.mesh import concatenate


def tree_record(part):
    children = {"children": [tree_record(child) for child in part.children]} if part.children else {}
    return {"box": part.box.transformed(Y_UP_TO_Z_UP.T).upright().numbers, **children}


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    data, work = tmp_path_factory.mktemp("data"), tmp_path_factory.mktemp("work")
    tables = [(plain_table(width=0.9 + 0.1 * n), "test" if n % 3 == 0 else "train") for n in range(9)]
    (data / "partnet").mkdir()
    with lzma.open(data / "partnet/table-trees.jsonl.xz", "wt") as file:
        for n, (table, split) in enumerate(tables):
            print(
                json.dumps(
                    {
                        "anno_id": n,
                        "model_id": str(n),
                        "split": split,
                        "part_names": [],
                        "tree": tree_record(table),
                    }
                ),
                file=file,
            )
    (data / "modelnet10").mkdir()
    with tarfile.open(data / "modelnet10/table.tar.xz", "w:xz") as tar:
        for n, (table, split) in enumerate(tables):
            mesh = concatenate([block(leaf.box.centre, leaf.box.size) for leaf in table.leaves()])
            text = trimesh.Trimesh(mesh.vertices[:, [1, 0, 2]], mesh.faces).export(file_type="off").encode()
            member = tarfile.TarInfo(f"table/{split}/{n}.off")
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text))
    command("train", "--data", data, "--work", work, "--prepare-only")
    return work
