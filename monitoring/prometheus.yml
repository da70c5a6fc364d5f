# Compose uses this file as it is. start_prometheus.py keeps all of it but the targets, which it takes from .env.
global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files:
  - alerts.yml

# A job is named after its service. Docker's DNS has one A record for each replica of a scaled service.
scrape_configs:
  - job_name: orchestrator
    dns_sd_configs: [{names: [orchestrator], type: A, port: 9100, refresh_interval: 10s}]
  - job_name: environment
    dns_sd_configs: [{names: [environment], type: A, port: 9101, refresh_interval: 10s}]
  - job_name: random_agent
    dns_sd_configs: [{names: [random_agent], type: A, port: 9102, refresh_interval: 10s}]
  - job_name: dqn_agent
    dns_sd_configs: [{names: [dqn_agent], type: A, port: 9103, refresh_interval: 10s}]
  - job_name: heuristic_agent
    dns_sd_configs: [{names: [heuristic_agent], type: A, port: 9104, refresh_interval: 10s}]
  - job_name: a2c_agent
    dns_sd_configs: [{names: [a2c_agent], type: A, port: 9105, refresh_interval: 10s}]
