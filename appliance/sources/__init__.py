"""Where frames come from: recordings read at any speed, and live sources that set their own."""

from appliance.sources.live import LiveSource
from appliance.sources.recording import Recording, read_recording

__all__ = ["LiveSource", "Recording", "read_recording"]
