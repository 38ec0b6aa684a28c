"""Pixels to vectors: decoding, crops and backbones."""
