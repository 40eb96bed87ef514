apiVersion: 1
datasources:
  - name: ksdmon
    uid: ksdmon-prometheus # The dashboards name it.
    type: prometheus
    access: proxy
    url: $KSDMON_PROMETHEUS_URL
    jsonData:
      timeInterval: 5s # Prometheus's scrape interval.
