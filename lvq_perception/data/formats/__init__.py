"""What labelling tools export: one reader a format, and what the readers share."""
