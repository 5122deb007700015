"""Pooling DP models across clients."""
