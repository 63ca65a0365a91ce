"""One module for each feature of the dashboard. Each is found by its `feature` attribute."""
