# The HTTP address of each server. Prometheus sees changes without a restart.
- targets: ["127.0.0.1:9464"]
