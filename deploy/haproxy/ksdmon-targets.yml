# The HTTP address of each shard, in place of deploy/prometheus/ksdmon-targets.yml. Prometheus scrapes
# the shards directly, and sees changes to this file without a restart.
- targets: ["shard1.example:9464"]
  labels: {shard: shard1}
- targets: ["shard2.example:9464"]
  labels: {shard: shard2}
- targets: ["shard3.example:9464"]
  labels: {shard: shard3}
