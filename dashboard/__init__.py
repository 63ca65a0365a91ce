"""The web app that shows the cameras and takes the operator's changes."""
