"""Statistics that utility, attacks and pooling all report: rates, ranks and their intervals."""
