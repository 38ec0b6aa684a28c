"""A perception node that its owner can teach."""
