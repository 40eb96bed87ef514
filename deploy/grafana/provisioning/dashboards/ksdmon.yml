apiVersion: 1
providers:
  - name: ksdmon
    folder: ksdmon
    type: file
    options:
      path: $KSDMON_DASHBOARDS
