"""Access to the object store, Milvus and the lake."""
