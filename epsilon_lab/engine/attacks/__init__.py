"""Membership attacks and the statistics that score them."""
