"""Learning on the camera, from its own answers. Nothing here owns a socket or a clock."""
