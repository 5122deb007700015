"""Choose epsilon for differentially private training by measuring accuracy and leakage."""
