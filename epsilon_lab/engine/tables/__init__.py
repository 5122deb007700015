"""Users' files: storing, reading and importing tables and predictions."""
