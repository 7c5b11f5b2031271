"""Events, topics and table schemas: the public contract."""
