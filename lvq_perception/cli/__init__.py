"""The `lvq` command."""
