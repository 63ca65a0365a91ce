"""What cameras, the edge and the dashboard share."""
