"""The camera's side of learning."""

from appliance.parts import CameraPart, Rig


def parts(rig: Rig) -> list[CameraPart]:
    return []
