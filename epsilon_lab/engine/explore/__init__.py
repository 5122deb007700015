"""One experiment, or one across epsilon: what is known of it, and that in words."""
