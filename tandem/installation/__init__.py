"""Tandem as a machine's services: what install.sh sets up, and how it is upgraded."""
