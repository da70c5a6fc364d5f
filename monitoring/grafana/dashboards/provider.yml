apiVersion: 1
providers:
  - name: scrimmage
    type: file
    options:
      path: /etc/grafana/provisioning/dashboards
