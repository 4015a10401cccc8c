"""What images are assumed to look like: wavelets, shrinkage and finite differences."""
