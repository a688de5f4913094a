"""Random ordinary edits, then random actions: nothing of the user's is deleted, moved or restyled.

SHAPEWRIGHT_EDIT_SEEDS=0:300 is the long version.
"""

import os
import random

import numpy as np
import pytest
from scene import apply_transforms, as_released, cube, duplicate, keyframe, module, parent, select


class Artist:
    """Makes edits, and remembers which objects and materials are now theirs."""

    def __init__(self, api, bpy, seed):
        self.api, self.bpy, self.random = api, bpy, random.Random(seed)
        bpy.context.scene.unit_settings.scale_length = self.random.choice([1, 1, 0.01])
        self.metre = 1 / bpy.context.scene.unit_settings.scale_length
        category = self.random.choice(["chair", "table", "sofa", "bed", "storage", "storage"])
        self.roots = api.generate(category, count=2, seed=seed)
        self.mine, self.modified, self.materials = set(), set(), set()
        for root in self.roots:
            self.slide(root)
        if self.random.random() < 0.25 and not self.sliders():
            as_released(bpy)

    def pick(self, leaf=False):
        parts = list(self.api.parts_of(self.random.choice(self.roots)).values())
        return self.random.choice([obj for obj in parts if obj.data or not leaf])

    def transform(self):
        obj = self.random.choice([self.pick(), *self.roots])
        reach = 3 * self.metre if obj in self.roots else 0.03
        obj.delta_location.y += self.random.choice([0, 0.02])
        obj.location.x += self.random.uniform(-reach, reach)
        obj.rotation_euler.z += self.random.uniform(-1, 1) * (3 if obj in self.roots else 0.1)
        obj.scale *= self.random.uniform(0.9, 1.2)

    def apply(self):
        parts = self.api.parts_of(self.random.choice(self.roots)).values()
        fraction = self.random.choice([0.3, 1])
        apply_transforms(self.bpy, [obj for obj in parts if self.random.random() < fraction])

    def set_origin(self):
        select([self.pick(leaf=True)])
        if self.bpy.context.selected_objects:
            self.bpy.ops.object.origin_set(type="ORIGIN_CURSOR")

    def duplicate(self):
        top = self.pick()
        if top.visible_get():
            copies = duplicate(self.bpy, [top, *top.children_recursive], self.random.random() < 0.5)
            for obj in copies:
                if obj.parent not in copies:
                    obj.location.x += self.random.choice([0, 0.05, 2])
                    obj.name = self.random.choice([obj.name, "A copy"])
            self.mine |= set(copies)

    def add(self):
        obj = cube(self.bpy, 0.1 * self.metre, (0, 0, self.metre))
        self.mine.add(obj)
        return obj

    def hang(self):
        obj = self.add()
        parent(self.bpy, obj, self.pick())
        if self.random.random() < 0.5:
            keyframe(obj)

    def reparent(self):
        child, target = self.pick(leaf=True), self.pick()
        if target not in (child, child.parent, *child.children_recursive):
            parent(self.bpy, child, target)
            self.mine.add(child)

    def hide(self):
        obj = self.pick()
        if self.random.random() < 0.5:
            obj.hide_viewport = True
        elif obj.visible_get():
            obj.hide_set(True)

    def exclude(self):
        groups = [
            each for top in self.bpy.context.view_layer.layer_collection.children for each in top.children
        ]
        if groups:
            self.random.choice(groups).exclude = True

    def keyframe(self):
        keyframe(obj := self.pick(), 0.02)
        self.mine.add(obj)

    def aim(self):
        self.add().constraints.new("COPY_LOCATION").target = obj = self.pick()
        self.mine.add(obj)

    def modify(self):
        obj = self.pick(leaf=True)
        kind = self.random.choice(["BEVEL", "SUBSURF", "SOLIDIFY", "MIRROR", "ARRAY"])
        self.modified.add(obj.modifiers.new(f"Mine {len(self.modified)}", kind).name)

    def copy_material(self):
        obj = self.pick(leaf=True)
        if obj.active_material:
            obj.active_material = obj.active_material.copy()
            self.materials.add(obj.active_material)

    def mark(self):
        (obj := self.pick()).asset_mark()
        self.mine.add(obj)

    def link(self):
        self.bpy.data.scenes.new("Other").collection.objects.link(obj := self.pick())
        self.mine.add(obj)

    def slide(self, root=None):
        root = root or self.random.choice(self.roots)
        if "shapewright_open" in root and not root.animation_data:
            self.api.set_open(root, self.random.choice([0, 0.3, 1]))
            if self.random.random() < 0.3:
                root.keyframe_insert('["shapewright_open"]', frame=1)
                self.mine.add(root)

    def sliders(self):
        return {obj: obj["shapewright_open"] for obj in self.bpy.data.objects if "shapewright_open" in obj}

    def edit(self):
        edits = [self.transform, self.apply, self.set_origin, self.duplicate, self.hang, self.reparent]
        edits += [self.hide, self.exclude, self.keyframe, self.aim, self.modify, self.copy_material]
        self.random.choice([*edits, self.mark, self.link, self.slide])()

    def state(self, chosen):
        """Where the user's objects are on two frames, closed and as seen, and what they are made of."""
        found = {obj: [] for obj in self.mine}
        for frame in (10, 1):
            self.bpy.context.scene.frame_set(frame)
            with module("scene.meshes").revealed(self.mine):
                for obj in self.mine:
                    closed = (storage := module("scene.storage")).world(obj)
                    found[obj].append([closed, np.linalg.solve(storage.closing(obj), closed)])
        looks = {
            obj: (obj.name, obj.data, [slot.material for slot in obj.material_slots], obj.modifiers.keys())
            for obj in self.mine - chosen
        }
        return found, looks


def action_of(artist, folder):
    """Return a random action, and the objects that it is asked to give new geometry."""
    api, choice = artist.api, artist.random
    target = choice.choice([obj for obj in [artist.pick() for _ in range(5)] if api.root_of(obj)])
    root, seed = api.root_of(target), choice.randrange(100)
    twins = {
        obj for obj in api.parts_of(root).values() if obj["shapewright_label"] == target["shapewright_label"]
    }
    # A copy that is chosen is replaced whole.
    chosen = twins | set(target.children_recursive if target in artist.mine else ())

    def flip():
        api.resample([target], seed=seed, variants=2)
        if not root["shapewright_unchanged"]:
            api.show_variant(root, 1)

    def keep():
        module("jobs.place_shapes").keep_only([root])

    return choice.choice(
        [
            (lambda: api.resample([target], seed=seed), chosen),
            (lambda: api.resample([target], seed=seed, shape_only=True), chosen),
            (lambda: api.resample([root], seed=seed, below_depth=1), set()),
            (lambda: api.resample([root], seed=seed), set()),
            (flip, chosen),
            (keep, set()),
            (lambda: choice.choice([api.fix, lambda obj: api.check([obj])])(root), set()),
            (lambda: (api.mark_asset(root), api.export(root, folder / f"{seed}.blend")), set()),
        ]
    )


@pytest.mark.parametrize(
    "seed", range(*map(int, os.environ.get("SHAPEWRIGHT_EDIT_SEEDS", "0:10").split(":")))
)
def test_no_action_harms_the_users_work(api, bpy, seed, tmp_path):
    artist = Artist(api, bpy, seed)
    for _ in range(artist.random.randint(2, 8)):
        artist.edit()
    action, chosen = action_of(artist, tmp_path)
    places, looks = artist.state(chosen)
    materials = {each for each in artist.materials if each.users}
    sliders = artist.sliders()
    try:
        action()
    except api.ShapewrightError as error:
        assert "locked" in str(error) or "No stronger" in str(error)
    present = set(bpy.data.objects)
    assert artist.mine - present <= chosen
    artist.mine &= present
    new_places, new_looks = artist.state(chosen)
    assert new_looks == looks
    for obj in artist.mine:
        if obj not in chosen or obj.animation_data:
            # What hung on a door that has gone stays where it was, either closed or as it was seen.
            errors = np.abs(np.subtract(new_places[obj], places[obj])).max(axis=(0, 2, 3))
            assert errors.min() < 1e-4 * artist.metre, obj.name
    assert all(obj["shapewright_open"] == amount for obj, amount in sliders.items() if obj in present)
    assert artist.modified <= {name for obj in present for name in obj.modifiers.keys()}  # noqa: SIM118
    assert all(each.users for each in materials)
