# Server, Prometheus, Grafana and a demo sampler, for one machine. Nothing here asks for a
# password, so every port is published on loopback alone, where all of the machine's accounts get in.
services:
  server:
    build: ../..
    command: [--allow-unauthenticated]
    ports:
      - 127.0.0.1:50051:50051
      - 127.0.0.1:9464:9464
    volumes:
      - runs:/data
    cap_drop: [ALL]
    restart: unless-stopped
    stop_grace_period: 60s

  demo:
    build: ../..
    entrypoint: [ksdmon, demo, --server, "server:50051", --repeat, --rate, "10"]
    depends_on:
      server:
        condition: service_healthy
    healthcheck:
      disable: true
    cap_drop: [ALL]

  prometheus:
    image: prom/prometheus:v3.5.0
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ../prometheus/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../prometheus/ksdmon-alerts.yml:/etc/prometheus/ksdmon-alerts.yml:ro
      - ./ksdmon-targets.yml:/etc/prometheus/ksdmon-targets.yml:ro
      - prometheus:/prometheus
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.2.0
    environment:
      KSDMON_PROMETHEUS_URL: http://prometheus:9090
      KSDMON_DASHBOARDS: /usr/share/ksdmon/grafana/dashboards
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /usr/share/ksdmon/grafana/dashboards/run.json
      # Everyone may look, and nobody can log in with Grafana's default password.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - ../grafana/provisioning:/etc/grafana/provisioning:ro
      - ../grafana/dashboards:/usr/share/ksdmon/grafana/dashboards:ro
    depends_on: [prometheus]
    restart: unless-stopped

volumes:
  prometheus:
  runs:
