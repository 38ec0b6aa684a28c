"""The profile: everything that one robot has learnt, in one folder."""
