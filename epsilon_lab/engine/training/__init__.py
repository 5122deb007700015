"""Models, per-example clipping and the trainer."""
