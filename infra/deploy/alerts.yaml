# docs/runbook.md has a row for each.
groups:
  - name: fashiondna
    rules:
      - alert: FashionDNAServiceDown
        expr: up{job="fashiondna"} == 0 or absent(fashiondna_lag_records{stage="router"})
        for: 5m
        labels: { severity: critical }
        annotations: { summary: "A service does not answer: {{ $labels.instance }}" }
      - alert: FashionDNADependencyDown
        expr: sum by (stage) (increase(fashiondna_outages_total[2m])) > 0
        for: 5m
        labels: { severity: critical }
        annotations: { summary: "{{ $labels.stage }} keeps waiting for Kafka, Milvus or a store" }
      - alert: FashionDNAOldestEventWaiting
        # A backfill reads old records by design, so a stage whose lag is falling is left out.
        expr: |
          max by (stage) (time() - (fashiondna_oldest_waiting_timestamp_seconds > 0)) > 300
          unless on (stage) (sum by (stage) (deriv(fashiondna_lag_records[5m])) < 0)
        for: 5m
        labels: { severity: critical }
        annotations: { summary: "A record has waited {{ $value | humanizeDuration }} for {{ $labels.stage }}" }
      - alert: FashionDNAEmbeddingsCollapsed
        expr: min by (version) (fashiondna_embedding_spread) < 0.05
        for: 5m
        labels: { severity: critical }
        annotations: { summary: "The model {{ $labels.version }} gives every article nearly the same embedding" }
      - alert: FashionDNADeadLetters
        expr: |
          sum by (stage) (increase(fashiondna_dead_letters_total[30m]))
            > 10 + 0.05 * sum by (stage) (increase(fashiondna_records_total[30m]))
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.stage }} refuses over 5% of its records" }
      - alert: FashionDNARequestsFailing
        expr: |
          sum(rate(fashiondna_request_seconds_count{status="5xx"}[5m]))
            > 0.02 * sum(rate(fashiondna_request_seconds_count[5m]))
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "Over 2% of the API's answers are errors of its own" }
