"""A small decision tree whose splits can be read as rules."""
