"""Cameras as devices in Home Assistant, by MQTT discovery on the user's own broker."""
