image: fashiondna:cpu

# Your own Secret: FASHIONDNA_API_KEY, and any of FASHIONDNA_KAFKA_OPTIONS, FASHIONDNA_MILVUS_TOKEN and AWS_*.
secret: fashiondna

# Each becomes FASHIONDNA_<NAME>.
settings:
  KAFKA: kafka:9092
  MILVUS: http://milvus:19530
  STORE: s3://fashiondna/store
  LAKE: s3://fashiondna/lake
  TOPIC_PREFIX: fashiondna.
  PARTITIONS: "12"
  WEB_HOST: 0.0.0.0
  WEB_NAMES: fashiondna

# KEDA scales on the lag that the services report to this Prometheus. Kafka's own figure would miss intake's
# backlog and a new model version's group. Without an address, nothing is scaled.
prometheus: http://prometheus:9090

# `lag` is the waiting records that one replica should carry. For GPUs, give the worker
# `image: fashiondna:gpu` and `gpus: 1`.
services:
  router: { cpu: 250m, memory: 512Mi }
  intake: { cpu: "2", memory: 2Gi, lag: 500 }
  worker: { cpu: "2", memory: 2Gi, lag: 500 }
  indexer: { cpu: 250m, memory: 1Gi, lag: 50000 }
  lake: { cpu: 500m, memory: 2Gi }
  promoter: { cpu: 100m, memory: 6Gi }
  web: { cpu: "1", memory: 3Gi, replicas: 2 }
  checks: { cpu: 250m, memory: 2Gi }
  size: { cpu: 100m, memory: 2Gi, lag: 50000 }
  season: { cpu: 100m, memory: 2Gi, lag: 50000 }
  design: { cpu: 100m, memory: 3Gi }
  recommend: { cpu: 100m, memory: 1Gi }
