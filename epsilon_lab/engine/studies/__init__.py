"""Questions answered by composing experiments."""
