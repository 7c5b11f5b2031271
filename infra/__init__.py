"""Settings, Kafka, stores, file readers, logs, metrics and the embedded servers."""
