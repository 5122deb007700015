"""Tasks, the result store, the queue and the workers."""
