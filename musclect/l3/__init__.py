"""Level finding and slice inference."""
