rule_files: [alerts.yaml]
tests:
  - name: a stuck stage alerts, and a backfill or an idle one does not
    interval: 1m
    input_series:
      - { series: 'fashiondna_oldest_waiting_timestamp_seconds{stage="worker.starter"}', values: 60x20 }
      - { series: 'fashiondna_lag_records{stage="worker.starter"}', values: 10+5x20 }
      - { series: 'fashiondna_oldest_waiting_timestamp_seconds{stage="worker.v2"}', values: 1+1x20 }
      - { series: 'fashiondna_lag_records{stage="worker.v2"}', values: 9000-100x20 }
      - { series: 'fashiondna_oldest_waiting_timestamp_seconds{stage="router"}', values: 0x20 }
    alert_rule_test:
      - eval_time: 16m
        alertname: FashionDNAOldestEventWaiting
        exp_alerts:
          - exp_labels: { stage: worker.starter, severity: critical }
            exp_annotations: { summary: A record has waited 15m 0s for worker.starter }
  - name: only a collapsed version alerts
    interval: 1m
    input_series:
      - { series: 'fashiondna_embedding_spread{version="starter"}', values: 0.9x10 }
      - { series: 'fashiondna_embedding_spread{version="v2"}', values: 0.001x10 }
    alert_rule_test:
      - eval_time: 8m
        alertname: FashionDNAEmbeddingsCollapsed
        exp_alerts:
          - exp_labels: { version: v2, severity: critical }
            exp_annotations: { summary: The model v2 gives every article nearly the same embedding }
