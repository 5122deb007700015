"""Data sets: their descriptions, images, encoding and splits."""
