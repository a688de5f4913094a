"""The materials that shapes arrive in."""

from typing import Any

import bpy

from .. import preferences

ROLE = "shapewright_role"
_NAME = "shapewright_name"
"""The name that Blender gave it. A copy has the same properties, but never the same name."""


def role_of(material: bpy.types.Material | None) -> str | None:
    """Return the role for which Shapewright made this very material, or None if it is the user's."""
    if material is None or material.library or material.name != material.get(_NAME, material.get(ROLE)):
        return None
    return material.get(ROLE)


def material(record: dict[str, Any]) -> bpy.types.Material:
    """The file's material for a role. It is made once, so that changing it dresses every such part."""
    for existing in bpy.data.materials:
        if role_of(existing) == record["name"]:
            return existing
    new = bpy.data.materials.new(record["name"])
    new[ROLE], new[_NAME] = record["name"], new.name
    new.diffuse_color, new.roughness, new.metallic = (
        (*record["colour"], 1),
        record["roughness"],
        record.get("metallic", 0),
    )
    if new.node_tree is None:  # Blender 5 makes the nodes itself.
        new.use_nodes = True
    nodes, links = new.node_tree.nodes, new.node_tree.links
    shader = next(node for node in nodes if node.type == "BSDF_PRINCIPLED")
    for name, value in (
        ("Base Color", new.diffuse_color),
        ("Roughness", new.roughness),
        ("Metallic", new.metallic),
    ):
        shader.inputs[name].default_value = value
    if record.get("texture") in ("grain", "weave"):
        # The glTF exporter reads this very arrangement as a texture and a factor.
        picture, tint = nodes.new("ShaderNodeTexImage"), nodes.new("ShaderNodeMix")
        picture.image, picture.location, tint.location = _image(record["texture"]), (-500, 300), (-200, 300)
        tint.data_type, tint.blend_type = "RGBA", "MULTIPLY"
        sockets = {socket.identifier: socket for socket in (*tint.inputs, *tint.outputs)}
        sockets["Factor_Float"].default_value, sockets["B_Color"].default_value = 1, new.diffuse_color
        links.new(picture.outputs["Color"], sockets["A_Color"])
        links.new(sockets["Result_Color"], shader.inputs["Base Color"])
    return new


def _image(name: str) -> bpy.types.Image:
    """Packed, so that the file opens whole without the extension."""
    for existing in bpy.data.images:
        if existing.get(ROLE) == name and not existing.library:
            return existing
    image = bpy.data.images.load(str(preferences.ROOT / "backend" / "materials" / "textures" / f"{name}.jpg"))
    image.pack()
    image[ROLE], image.filepath_raw = name, f"//{name}.jpg"
    return image
