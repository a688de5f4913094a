"""Mesh files as other programs save them, read with no flags."""

import base64
import json
import re
import zipfile

import numpy as np
import pytest
import trimesh
from helpers import ROOT, block, box, command, table_meshes

from backend.errors import ShapewrightError
from backend.files import exporting
from backend.files.meshes import reading
from backend.files.meshes.reading import Y_UP_TO_Z_UP
from backend.files.writing import write_new
from backend.geometry.mesh import Mesh, concatenate
from backend.materials.library import MATERIALS
from backend.pipeline.scoring import standing_scores
from backend.requests import UNITS, Check

FILES = ROOT / "tests/data/meshes"


def scores_of(path, *frame):
    return standing_scores(reading.read(path, *frame).without_floor())


def save(path, meshes, up="z", unit="m"):
    turn = Y_UP_TO_Z_UP.T if up == "y" else np.eye(4)
    mesh = concatenate(meshes).transformed(np.diag([1 / UNITS[unit]] * 3 + [1]) @ turn)
    trimesh.Trimesh(mesh.vertices, mesh.faces, process=False).export(path)
    return path


@pytest.mark.parametrize(
    ("name", "up", "unit"),
    [
        ("blender_default.obj", "y", "m"),
        ("y_up.obj", "y", "m"),
        ("millimetres.stl", "z", "mm"),
        ("relative_indices.obj", "z", "m"),
        ("instanced_legs.glb", "y", "m"),
        ("quantized_normalized.glb", "y", "m"),
        ("indented.obj", "z", "m"),
        ("bom.obj", "z", "m"),
        ("trailing_bytes.stl", "z", "m"),
    ],
)
def test_each_file_is_the_same_table(name, up, unit):
    imported = reading.read(FILES / name)
    scores = standing_scores(imported.without_floor())
    assert (imported.up, imported.unit, scores["pieces"]) == (up, unit, 1)
    assert (scores["mass_kg"], scores["tip_angle_deg"]) == pytest.approx((20.35, 26.06), abs=0.02)


@pytest.mark.parametrize(
    ("name", "mass", "safety"),
    [
        ("cubby_two_materials.glb", 11.72, 21.8),
        ("bench_ngon.obj", 16.16, 16.3),
        ("bench_ngon.ply", 16.16, 16.3),
        ("blender_round_legs.ply", 19.57, None),
    ],
)
def test_materials_and_polygons_do_not_change_the_solid(engine, name, mass, safety):
    scores = engine.check(reading.read(FILES / name).without_floor())
    assert scores["mass_kg"] == pytest.approx(mass, abs=0.01)
    assert safety is None or scores["safety_factor"] == pytest.approx(safety, rel=0.05)


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        (r"(?m)^(.+)$", r"\1 # note 1 2"),
        (r"(?m)^(v .*)$", r"\1 0.5 0.5 0.5 1"),
        (r"\b0\.", "."),
        (r"(?m)^v (\S+)", lambda match: f"v {float(match[1]) + 5e5:.4f}"),
        (r"\Z", "\nl 1 2\np 1\nf 1 2\n"),
        (r"(?m)^f (\d+)", r"g side\1\nusemtl paint\1\nf \1"),
    ],
    ids=["comments", "colours", "bare points", "far away", "loose edges", "many groups"],
)
def test_other_spellings_of_an_obj(tmp_path, pattern, replacement):
    (tmp_path / "a.obj").write_text(re.sub(pattern, replacement, (FILES / "y_up.obj").read_text()))
    assert scores_of(tmp_path / "a.obj")["mass_kg"] == pytest.approx(20.35, abs=0.01)


def test_a_bad_vertex_or_count_is_named(tmp_path):
    (tmp_path / "a.obj").write_text((FILES / "relative_indices.obj").read_text().replace("0.71", "tall", 1))
    with pytest.raises(ShapewrightError, match="line 2 is not a vertex"):
        reading.read(tmp_path / "a.obj")
    data = (FILES / "millimetres.stl").read_bytes()
    (tmp_path / "a.stl").write_bytes(data[:80] + bytes([12, 0, 0, 0]) + data[84:])
    with pytest.raises(ShapewrightError, match="states 12 triangles, but holds 60"):
        reading.read(tmp_path / "a.stl")


def test_a_solid_that_is_split_among_meshes_is_one_solid():
    ((_, cubby),) = reading.read_meshes(FILES / "cubby_two_materials.glb")
    for groups in (np.split(cubby.faces, [18]), np.split(cubby.faces, 14)):
        scores = standing_scores([Mesh(cubby.vertices, faces) for faces in groups])
        assert scores["mass_kg"] == pytest.approx(11.72, abs=0.01)


def test_flush_boards_in_a_triangle_soup_are_weighed_exactly(tmp_path):
    sides = [block((x, 0, 0.5), (0.02, 0.4, 0.96)) for x in (-0.29, 0.29)]
    ends = [block((0, 0, z), (0.6, 0.4, 0.02)) for z in (0.01, 0.99, 1.01)]
    scores = scores_of(save(tmp_path / "a.stl", sides + ends))
    assert scores["mass_kg"] == pytest.approx(500 * 0.02 * 0.4 * (2 * 0.96 + 3 * 0.6), rel=1e-4)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("blender_draco.glb", "KHR_draco_mesh_compression"),
        ("gltfpack-cc.glb", "EXT_meshopt_compression"),
        ("blender_default.usdz", "Blender's importer"),
    ],
)
def test_what_cannot_be_read_is_named(name, cause):
    with pytest.raises(ShapewrightError, match=cause):
        reading.read(FILES / name)


def test_the_command_states_the_axis_the_unit_and_the_floor():
    files = [FILES / "millimetres.stl", FILES / "two_legs_with_floor.glb"]
    table, propped = map(json.loads, command("check", "--json", *files).stdout.splitlines())
    assert (table["up"], table["unit"]) == ("z", "mm") and "floor" not in table
    assert table["safety_factor"] == pytest.approx(30.9, rel=0.03)
    assert (propped["stands"], propped["floor"]) == (False, "node 1")


@pytest.mark.parametrize("unit", ["m", "cm", "mm"])
@pytest.mark.parametrize("up", ["y", "z"])
def test_an_unmarked_file_is_read_by_its_shape(tmp_path, chair, up, unit):
    for meshes in (table_meshes(0.05), chair.meshes()):
        imported = reading.read(save(tmp_path / "a.ply", meshes, up, unit))
        assert (imported.up, imported.unit) == (up, unit)


def test_inches_are_taken_only_when_centimetres_make_no_sense(tmp_path):
    sofa = [block((0, 0, 0.22), (2.1, 0.9, 0.44)), block((0, 0.35, 0.43), (2.08, 0.18, 0.85))]
    assert reading.read(save(tmp_path / "a.ply", sofa, "z", "in"), "z").unit == "in"
    with pytest.raises(ShapewrightError, match=r"1\.2 m .* or 0\.472 m .* --unit"):
        reading.read(save(tmp_path / "a.ply", table_meshes(0.05), "z", "in"))


def test_a_doubtful_axis_or_unit_is_refused_with_its_flag(tmp_path):
    cube = save(tmp_path / "cube.ply", [block((0, 0, 0), (0.5, 0.5, 0.5))])
    with pytest.raises(ShapewrightError, match="--up"):
        reading.read(cube)
    assert reading.read(cube, "Y").read_as == "read as Y up, in m"
    # A printed miniature in millimetres has the same numbers as the table in centimetres.
    for path in (tmp_path / "a.stl", tmp_path / "a.glb"):
        save(path, table_meshes(0.05), "y", "cm")
        with pytest.raises(ShapewrightError, match="--unit"):
            reading.read(path)
        assert scores_of(path, None, "cm")["mass_kg"] == pytest.approx(22.7, abs=0.01)


@pytest.mark.parametrize("marked", [True, False])
@pytest.mark.parametrize(("kind", "longest"), [("obj", None), ("stl", None), ("stl", 90), ("urdf", None)])
def test_our_own_exports_are_read_as_written(tmp_path, chair, kind, longest, marked):
    """Without the mark, they are as version 0.1.0 wrote them."""
    exported = exporting.files(chair, kind, "a", longest, MATERIALS["pine"])
    files = {tmp_path / f"a{end}": data for end, data in exported.items()}
    for path, data in files.items():
        if not marked and path.suffix in (".obj", ".stl"):
            files[path] = data.partition(b"\n")[2] if kind == "obj" else bytes(80) + data[80:]
    write_new(files)
    scale = longest / 1000 / chair.root.box.size.max() if longest else 1
    scores = scores_of(tmp_path / ("a_visual.stl" if kind == "urdf" else f"a.{kind}"))
    assert scores["mass_kg"] == pytest.approx(chair.scores["mass_kg"] * scale**3, rel=0.03)
    assert scores["tip_angle_deg"] == pytest.approx(chair.scores["tip_angle_deg"], abs=0.3)
    if kind == "urdf":
        assert reading.read(tmp_path / "a_0.stl").read_as == "read as Z up, in m"


def test_blenders_default_exports(bpy, tmp_path):
    for number, mesh in enumerate(table_meshes(0.05)):
        data = bpy.data.meshes.new("part")
        data.from_pydata([*(2 * mesh.vertices), (0, 0, 1)], [(0, len(mesh.vertices))], mesh.faces.tolist())
        for name in ("oak", "paint"):
            data.materials.append(bpy.data.materials.new(name))
        data.polygons[0].material_index = 1
        part = bpy.data.objects.new(f"part {number}", data)
        part.scale, part.rotation_euler = (0.5, -0.5, 0.5), (0, 0, 0.4)
        bpy.context.collection.objects.link(part)
    exporters = {
        "obj": bpy.ops.wm.obj_export,
        "stl": bpy.ops.wm.stl_export,
        "ply": bpy.ops.wm.ply_export,
        "fbx": bpy.ops.export_scene.fbx,
        "glb": bpy.ops.export_scene.gltf,
        "gltf": lambda **options: bpy.ops.export_scene.gltf(export_format="GLTF_SEPARATE", **options),
        "z.fbx": lambda **options: bpy.ops.export_scene.fbx(
            axis_up="Z", axis_forward="Y", apply_scale_options="FBX_SCALE_ALL", **options
        ),
    }
    if bpy.app.version < (5, 0):
        exporters["dae"] = bpy.ops.wm.collada_export
    for suffix, export in exporters.items():
        export(filepath=str(path := tmp_path / f"my стол.{suffix}"))
        assert scores_of(path) == pytest.approx(standing_scores(table_meshes(0.05)), rel=1e-3), suffix


CUBE = block((0, 0.5, 0), (1, 1, 1))


def cube_gltf():
    """A document with a unit cube on the floor, and a function that adds an accessor to it."""
    document = {"accessors": [], "bufferViews": [], "buffers": [], "scenes": [{"nodes": [0]}]}

    def add(values, kind, dtype="<f4"):
        data, index = np.asarray(values, dtype).tobytes(), len(document["buffers"])
        uri = "data:;base64," + base64.b64encode(data).decode()
        document["buffers"].append({"uri": uri, "byteLength": len(data)})
        document["bufferViews"].append({"buffer": index, "byteLength": len(data)})
        component = {"<f4": 5126, "<u2": 5123}[dtype]
        document["accessors"].append(
            {"bufferView": index, "componentType": component, "count": len(values), "type": kind}
        )
        return index

    positions, indices = add(CUBE.vertices, "VEC3"), add(CUBE.triangles.ravel(), "SCALAR", "<u2")
    primitive = {"attributes": {"POSITION": positions}, "indices": indices}
    document |= {"meshes": [{"primitives": [primitive]}], "nodes": [{"mesh": 0}]}
    return document, primitive, add


def height_of(document, folder):
    (folder / "a.gltf").write_text(json.dumps(document))
    return concatenate(reading.read(folder / "a.gltf").without_floor()).extents[2]


def test_gltf_sparse_morph_targets_are_applied(tmp_path):
    document, primitive, add = cube_gltf()
    top = np.flatnonzero(CUBE.vertices[:, 1] > 0.5)
    rows, values = add(top, "SCALAR", "<u2"), add([[0, 1, 0]] * len(top), "VEC3")
    sparse = {
        "count": len(top),
        "indices": {"bufferView": rows, "componentType": 5123},
        "values": {"bufferView": values},
    }
    primitive["targets"] = [{"POSITION": len(document["accessors"])}]
    document["accessors"].append(
        {"componentType": 5126, "count": len(CUBE.vertices), "type": "VEC3", "sparse": sparse}
    )
    assert height_of(document, tmp_path) == pytest.approx(1)
    document["meshes"][0]["weights"] = [0.5]
    assert height_of(document, tmp_path) == pytest.approx(1.5)
    document["nodes"][0]["weights"] = [0.25]
    assert height_of(document, tmp_path) == pytest.approx(1.25)


def test_a_gltf_skin_is_applied(tmp_path):
    document, primitive, add = cube_gltf()
    joints = np.outer(CUBE.vertices[:, 1] > 0.5, [1, 0, 0, 0])
    primitive["attributes"]["JOINTS_0"] = add(joints, "VEC4", "<u2")
    primitive["attributes"]["WEIGHTS_0"] = add([[1, 0, 0, 0]] * len(joints), "VEC4")
    unbind = [np.eye(4), box((0, -1, 0), (1, 1, 1)).frame.T]
    document["skins"] = [{"joints": [1, 2], "inverseBindMatrices": add(unbind, "MAT4")}]
    document["nodes"] = [
        {"mesh": 0, "skin": 0, "scale": [9] * 3},
        {"children": [2]},
        {"translation": [0, 1.3, 0]},
    ]
    assert height_of(document, tmp_path) == pytest.approx(1.3)


def test_only_the_visible_nodes_of_the_default_gltf_scene_count(tmp_path):
    document, *_ = cube_gltf()
    hidden = {"KHR_node_visibility": {"visible": False}}
    document["nodes"] += [{"mesh": 0, "scale": [2] * 3}, {"mesh": 0, "scale": [3] * 3, "extensions": hidden}]
    document["nodes"].append({"mesh": 0, "scale": [4] * 3, "name": "UCX_cube"})
    document["scenes"].append({"nodes": [1, 2, 3]})
    with pytest.raises(ShapewrightError, match="2 scenes"):
        height_of(document, tmp_path)
    assert [height_of(document | {"scene": n}, tmp_path) for n in (0, 1)] == pytest.approx([1, 2])


def test_instances_count_toward_the_face_limit(tmp_path):
    document, _, add = cube_gltf()
    moves = {"TRANSLATION": add(np.zeros((200_000, 3)), "VEC3")}
    document["nodes"][0]["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": moves}}
    with pytest.raises(ShapewrightError, match="triangles is over the limit"):
        height_of(document, tmp_path)


def test_a_gltf_buffer_is_read_only_from_beside_it(tmp_path):
    document, *_ = cube_gltf()
    (folder := tmp_path / "model").mkdir()
    for path in (folder / "my cube.bin", tmp_path / "outside.bin"):
        path.write_bytes(CUBE.vertices.astype("<f4").tobytes())
    document["buffers"][0]["uri"] = "my%20cube.bin"
    assert height_of(document, folder) == pytest.approx(1)
    for uri in (
        "../outside.bin",
        str(tmp_path / "outside.bin"),
        (tmp_path / "outside.bin").as_uri(),
        "lost.bin",
    ):
        document["buffers"][0]["uri"] = uri
        with pytest.raises(ShapewrightError, match="beside it"):
            height_of(document, folder)


def test_a_3mf_with_its_unit_and_components_in_another_part(tmp_path):
    core = 'xmlns="http://schemas.microsoft.com/3dmanufacturing/core/2015/02"'
    production = 'xmlns:p="http://schemas.microsoft.com/3dmanufacturing/production/2015/06"'
    vertices = "".join('<vertex x="{}" y="{}" z="{}"/>'.format(*row) for row in CUBE.vertices)
    triangles = "".join('<triangle v1="{}" v2="{}" v3="{}"/>'.format(*row) for row in CUBE.triangles)
    with zipfile.ZipFile(tmp_path / "a.3mf", "w") as archive:
        archive.writestr("_rels/.rels", '<Links><Link Target="/3D/a.model" Type="/3dmodel"/></Links>')
        archive.writestr(
            "3D/cube.model",
            f'<model {core}><resources><object id="1"><mesh><vertices>{vertices}</vertices>'
            f"<triangles>{triangles}</triangles></mesh></object></resources></model>",
        )
        archive.writestr(
            "3D/a.model",
            f'<model unit="inch" {core} {production}><resources><object id="1"><components>'
            '<component p:path="/3D/cube.model" objectid="1"/>'
            '<component p:path="/3D/cube.model" objectid="1" transform="1 0 0 0 1 0 0 0 1 0 0 1"/>'
            '</components></object></resources><build><item objectid="1" '
            'transform="10 0 0 0 20 0 0 0 15 5 5 0"/></build></model>',
        )
    imported = reading.read(tmp_path / "a.3mf")
    assert (imported.up, imported.unit) == ("z", "in")
    assert concatenate(imported.without_floor()).extents == pytest.approx([0.254, 0.508, 0.762])


@pytest.mark.parametrize(
    "name", ["millimetres.stl", "bench_ngon.ply", "blender_round_legs.ply", "instanced_legs.glb"]
)
def test_a_file_that_is_cut_short_is_refused(tmp_path, name):
    data = (FILES / name).read_bytes()
    (tmp_path / name).write_bytes(data[: len(data) * 9 // 10])
    with pytest.raises(ShapewrightError, match="not a readable"):
        reading.read(tmp_path / name)


@pytest.mark.parametrize("thickness", [0, 0.02])
def test_a_floor_is_left_out_but_a_base_plate_is_not(engine, thickness):
    floor = block((0, 0, -thickness / 2), (3, 3, 1))
    floor = Mesh(floor.vertices * [1, 1, thickness], floor.faces)
    scores = engine.checker.check([concatenate([*table_meshes(0.05), floor])], Check()).named(["room"]).scores
    assert (scores["floor"], scores["mass_kg"]) == ("room", pytest.approx(22.7, abs=0.01))
    stand = [block((0, 0, 0.002), (0.4, 0.4, 0.004)), block((0, 0, 0.8), (0.03, 0.03, 1.6))]
    assert "floor" not in engine.check(stand)
