"""From a profile on disk to a learner in memory, and back."""
