"""A long drive through the real nodes: their memory, the profile's files, and bytes written."""
