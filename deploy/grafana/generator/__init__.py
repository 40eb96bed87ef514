"""Builds the Grafana dashboards with grafana-foundation-sdk."""
