"""What the guarantees rest on: accounting, randomness and mechanisms."""
