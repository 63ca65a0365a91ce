"""What travels over MQTT: the codec, and one module of frozen messages for each subject."""
