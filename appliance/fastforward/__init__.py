"""Fast-forwarding on the camera: which frames to look at, and DMVF among neighbours."""
