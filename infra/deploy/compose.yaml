# Every service in a container of its own, beside Kafka, Milvus, Prometheus and Grafana, on one host:
#   FASHIONDNA_API_KEY=... docker compose -f infra/deploy/compose.yaml up --detach
name: fashiondna

x-service: &service
  image: fashiondna:cpu
  build: { context: ../.., dockerfile: infra/deploy/Dockerfile, target: cpu }
  restart: unless-stopped
  init: true
  depends_on: [kafka, milvus]
  volumes: ["data:/data"]
  logging: { driver: local }
  environment: &settings
    FASHIONDNA_KAFKA: kafka:19092
    FASHIONDNA_MILVUS: http://milvus:19530
    FASHIONDNA_WEB: http://web:8128
    FASHIONDNA_WEB_HOST: 0.0.0.0
    FASHIONDNA_WEB_NAMES: web
    FASHIONDNA_API_KEY: ${FASHIONDNA_API_KEY:?choose a key for the API and the page}

services:
  router: { <<: *service, command: [run, router] }
  intake: { <<: *service, command: [run, intake] }
  worker: { <<: *service, command: [run, worker] }
  indexer: { <<: *service, command: [run, indexer] }
  lake: { <<: *service, command: [run, lake] }
  promoter: { <<: *service, command: [run, promoter] }
  checks: { <<: *service, command: [run, checks] }
  size: { <<: *service, command: [run, size] }
  season: { <<: *service, command: [run, season] }
  design: { <<: *service, command: [run, design] }
  recommend: { <<: *service, command: [run, recommend] }
  web: { <<: *service, command: [run, web], ports: ["127.0.0.1:8128:8128"] }

  # `--profile gpu` adds it. `--scale worker=0` then leaves all partitions to it.
  gpu-worker:
    <<: *service
    profiles: [gpu]
    image: fashiondna:gpu
    build: { context: ../.., dockerfile: infra/deploy/Dockerfile, target: gpu }
    command: [run, worker]
    environment: { <<: *settings, FASHIONDNA_ENGINE: tensorrt }
    deploy: { resources: { reservations: { devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }] } } }

  kafka:
    image: apache/kafka:4.3.2
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: 1
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1

  milvus:
    image: milvusdb/milvus:v2.5.10
    command: [milvus, run, standalone]
    restart: unless-stopped
    ports: ["127.0.0.1:19530:19530"]
    volumes: ["milvus:/var/lib/milvus"]
    environment:
      DEPLOY_MODE: STANDALONE
      ETCD_USE_EMBED: "true"
      ETCD_DATA_DIR: /var/lib/milvus/etcd
      COMMON_STORAGETYPE: local

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ./alerts.yaml:/etc/prometheus/alerts.yaml:ro

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboard.json
    volumes: ["./dashboard.json:/etc/grafana/dashboard.json:ro"]
    configs: [{ source: datasource, target: /etc/grafana/provisioning/datasources/prometheus.yaml }]

configs:
  datasource:
    content: |
      apiVersion: 1
      datasources: [{ name: Prometheus, type: prometheus, url: "http://prometheus:9090", isDefault: true }]

volumes: { data: {}, kafka: {}, milvus: {} }
