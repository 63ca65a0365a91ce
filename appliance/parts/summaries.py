"""The camera's side of summaries."""

from appliance.parts import CameraPart, Rig


def parts(rig: Rig) -> list[CameraPart]:
    return []
