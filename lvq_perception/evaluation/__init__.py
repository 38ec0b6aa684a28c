"""Protocols, baselines, the papers' tables and benchmarks."""
