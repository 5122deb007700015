"""The model that leaves: its training, its file and its scores."""
