"""The edge's parts, assembled feature by feature."""
