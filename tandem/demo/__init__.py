"""`tandem demo`: the real daemons and a small broker, on loopback."""
