"""Prototype learners. They know arrays and nothing else."""
