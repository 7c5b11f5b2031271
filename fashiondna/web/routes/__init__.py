"""Each module's `router` is served under `/api`."""
