"""Statistics on ICE matrices, one to a file."""
