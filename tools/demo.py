"""`python build.py demo`: the first seeds of both generators, as a .blend and a picture."""

from pathlib import Path

from .blender import empty_scene, extension

OUT = Path("out")
ROWS = [
    [("parts", "chair", 6)],
    [("parts", "table", 3), ("parts", "storage", 3)],
    [("parts", "sofa", 3), ("parts", "bed", 3)],
    [("surface", name, 1) for name in ("chair", "table", "sofa", "desk", "toilet", "monitor")],
]


def main() -> None:
    """The .blend has the shapes at their real size; the picture scales each to its cell."""
    OUT.mkdir(exist_ok=True)
    with extension() as api:
        import bpy

        from . import studio

        empty_scene()
        rows = [
            [
                root
                for generator, name, count in row
                for root in api.generate(name, generator=generator, count=count)
            ]
            for row in ROWS
        ]
        for row, roots in enumerate(rows):
            for column, root in enumerate(roots):
                root.location = (3 * column, -3 * row, 0)
                names = ("category", "generator", "seed", "pieces", "stands", "tip_angle_deg", "mass_kg")
                print(*(f"{name}={root[f'shapewright_{name}']}" for name in names))
        bpy.ops.wm.save_as_mainfile(filepath=str(OUT.resolve() / "demo.blend"), compress=True)
        studio.arrange(rows)
        studio.render(OUT / "demo.png", len(rows[0]), len(rows))
    print(f"Wrote {OUT / 'demo.blend'} and {OUT / 'demo.png'}")


if __name__ == "__main__":
    main()
