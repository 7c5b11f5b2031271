"""A seeded run of faults under a flow of events, after which every store must equal a simple model."""
