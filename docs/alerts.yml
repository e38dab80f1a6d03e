# Prometheus rules for the /metrics of `webcrawl dashboard`. Name this file in `rule_files`.
groups:
  - name: webcrawl
    rules:
      - alert: CrawlStalled
        expr: >-
          increase(webcrawl_requests_total[20m]) == 0
          and ignoring (state) webcrawl_urls{state="queued"} > 0
          and webcrawl_paused == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: URLs are queued, but no request was sent for 20 minutes.

      - alert: CrawlErrorRate
        expr: rate(webcrawl_failures_total[10m]) > 0.25 * rate(webcrawl_requests_total[10m])
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: More than a quarter of the requests fail.

      - alert: CrawlDiskFilling
        expr: >-
          webcrawl_free_disk_bytes < 5e9
          or predict_linear(webcrawl_free_disk_bytes[1h], 6 * 3600) < 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: A worker has under 5 GB of disk left, or will have none in six hours.
