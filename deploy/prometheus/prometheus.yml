global:
  # Grafana's data source states the same interval.
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files:
  - ksdmon-alerts.yml

scrape_configs:
  # The alerts and the dashboards rely on this job's name.
  - job_name: ksdmon
    file_sd_configs:
      - files: [ksdmon-targets.yml]
    # A server without tokens must let this Prometheus's account in: --allow-viewer prometheus.
    # For a server with tokens and TLS:
    # authorization: {credentials_file: /etc/prometheus/ksdmon-token}
    # scheme: https
    # tls_config: {ca_file: /etc/prometheus/ksdmon-ca.pem}
