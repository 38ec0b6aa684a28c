"""The owner's page: a server, and the static files that it serves."""
