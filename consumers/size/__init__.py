"""Size advice: SizeNet's prior from the photos, and Size Flags from the returns."""
