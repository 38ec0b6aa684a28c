"""Protocols that teach as a robot is taught, and test on approaches that it never made."""
