"""The report that a privacy officer signs."""
