"""How long a training step takes: with DP, without, and in other libraries."""
