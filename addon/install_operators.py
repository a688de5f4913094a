"""The operators that download and install."""

from bpy.types import Context, Operator

from . import environment, runner
from .operator_bases import LongAction
from .runner import Work


class GetEncoder(LongAction, Operator):
    """Download the model that reads words and pictures, and its libraries. All else works without it"""

    bl_idname = "shapewright.get_encoder"
    bl_label = "Get Prompt Encoder"
    bl_options = {"INTERNAL"}

    def begin(self, context: Context) -> Work:
        """See `LongAction`."""
        runner.WORKER.stop()
        return environment.get_encoder()


class SetUp(LongAction, Operator):
    """Download torch and the other libraries into a folder of your own. No admin rights are needed"""

    bl_idname = "shapewright.set_up"
    bl_label = "Set Up"
    bl_options = {"INTERNAL"}

    def begin(self, context: Context) -> Work:
        """See `LongAction`."""
        runner.WORKER.stop()
        return environment.set_up()


CLASSES = (GetEncoder, SetUp)
