"""The search for an epsilon within a user's limits, and runs compared side by side."""
