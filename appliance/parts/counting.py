"""The camera's side of counting."""

from appliance.parts import CameraPart, Rig


def parts(rig: Rig) -> list[CameraPart]:
    return []
