"""The materials that shapes arrive in."""

from typing import Any

import bpy
from bpy.types import Material, Node, NodeSocket

from .. import preferences

ROLE = "shapewright_role"
_NAME = "shapewright_name"
"""The name that Blender gave it. A copy has the same properties, but never the same name."""
_TEXTURES = preferences.ROOT / "backend" / "materials" / "textures"
_UNTINTED = 0.98


def role_of(material: Material | None) -> str | None:
    """Return the role for which Shapewright made this very material, or None if it is the user's."""
    if material is None or material.library or material.name != material.get(_NAME, material.get(ROLE)):
        return None
    return material.get(ROLE)


def material(record: dict[str, Any]) -> Material:
    """Return the file's material for a part's record. It is made once, so that all such parts share it."""
    for existing in bpy.data.materials:
        if existing.get(ROLE) == record["name"] and role_of(existing):
            return existing
    new = bpy.data.materials.new(record["name"])
    new[ROLE], new[_NAME] = record["name"], new.name
    new.diffuse_color = (*record["colour"], 1)
    new.roughness, new.metallic = record["roughness"], record["metallic"]
    if new.node_tree is None:  # Blender 5 makes the nodes itself.
        new.use_nodes = True
    shader = next(node for node in new.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    # Exporters fall back on these values where they cannot follow the nodes.
    for name, value in (
        ("Base Color", new.diffuse_color),
        ("Roughness", new.roughness),
        ("Metallic", new.metallic),
        ("Transmission Weight", record["transmission"]),
    ):
        shader.inputs[name].default_value = value
    new.use_raytrace_refraction = bool(record["transmission"])
    if record["texture"]:
        _add_maps(new, shader, record)
    return new


def _add_maps(material: Material, shader: Node, record: dict[str, Any]) -> None:
    """Connect a texture set, in the arrangement that Blender's glTF exporter reads as maps and factors."""
    link = material.node_tree.links.new

    def add(kind: str, column: int, row: int) -> Node:
        node = material.node_tree.nodes.new(f"ShaderNode{kind}")
        node.location = shader.location.x - 250 * column, shader.location.y - 280 * row
        return node

    mapping = add("Mapping", 5, 1)  # The UVs are in metres.
    mapping.inputs["Scale"].default_value = (1 / record["tile"][0], 1 / record["tile"][1], 1)
    link(add("TexCoord", 6, 1).outputs["UV"], mapping.inputs["Vector"])

    def picture(kind: str, row: int) -> NodeSocket:
        node = add("TexImage", 4, row)
        node.image = _image(f"{record['texture']}_{kind}", is_data=kind != "colour")
        link(mapping.outputs["Vector"], node.inputs["Vector"])
        return node.outputs["Color"]

    colour = picture("colour", 0)
    if min(record["colour_factor"]) < _UNTINTED:  # The FBX exporter finds a map only if nothing tints it.
        tint = add("Mix", 2, 0)
        tint.data_type, tint.blend_type = "RGBA", "MULTIPLY"
        sockets = {socket.identifier: socket for socket in (*tint.inputs, *tint.outputs)}
        sockets["Factor_Float"].default_value = 1
        sockets["B_Color"].default_value = (*record["colour_factor"], 1)
        link(colour, sockets["A_Color"])
        colour = sockets["Result_Color"]
    link(colour, shader.inputs["Base Color"])

    channels, factor = add("SeparateColor", 2, 1), add("Math", 1, 1)
    factor.operation, factor.inputs[1].default_value = "MULTIPLY", record["roughness_factor"]
    link(picture("roughness", 1), channels.inputs["Color"])
    link(channels.outputs["Green"], factor.inputs[0])
    link(factor.outputs["Value"], shader.inputs["Roughness"])

    normal = add("NormalMap", 2, 2)
    link(picture("normal", 2), normal.inputs["Color"])
    link(normal.outputs["Normal"], shader.inputs["Normal"])


def _image(name: str, is_data: bool) -> bpy.types.Image:
    """Return one of our maps. It is packed, so that the file opens whole without the extension."""
    for existing in bpy.data.images:
        if existing.get(ROLE) == name and not existing.library:
            return existing
    image = bpy.data.images.load(str(_TEXTURES / f"{name}.jpg"))
    image.colorspace_settings.is_data = is_data
    image.pack()
    image[ROLE], image.filepath_raw = name, f"//{name}.jpg"
    return image
