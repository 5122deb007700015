"""Auditing a model that the user trains."""
