# For the Compose file. A name resolves to each of its service's replicas.
global: { scrape_interval: 15s, evaluation_interval: 15s }
rule_files: [alerts.yaml]
scrape_configs:
  - job_name: fashiondna
    dns_sd_configs:
      - names: [router, intake, worker, indexer, lake, promoter, checks, size, season, design, recommend, web, gpu-worker]
        type: A
        port: 9464
