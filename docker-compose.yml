# See docs/compose.md. Compose reads .env only to fill in ${...} below, so its loopback hosts reach no container.
name: scrimmage

x-confined: &confined
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local # rotates, which the default driver does not
  restart: unless-stopped

x-image: &image
  <<: *confined
  image: scrimmage # built once, by `environment`
  pull_policy: never

# The services trust whoever reaches them, so none publishes a port. That also lets them be scaled.
x-service: &service
  <<: *image
  environment:
    SCRIMMAGE_BIND: 0.0.0.0
    SCRIMMAGE_TRUSTED_NETWORK: "true"

# Each check starts a Python, so they are rare. Docker checks every 5 s during the start period.
x-health: &health
  interval: 60s
  timeout: 30s
  retries: 2
  start_period: 5m

x-hosts: &hosts
  ENVIRONMENT_HOST: environment
  RANDOM_AGENT_HOST: random_agent
  HEURISTIC_AGENT_HOST: heuristic_agent
  DQN_AGENT_HOST: dqn_agent
  A2C_AGENT_HOST: a2c_agent

x-participants: &participants
  environment: {condition: service_healthy}
  random_agent: {condition: service_healthy}
  heuristic_agent: {condition: service_healthy}
  dqn_agent: {condition: service_healthy}
  a2c_agent: {condition: service_healthy}

x-client: &client
  <<: *image
  entrypoint: [scrimmage]
  command: [train, rps-tutorial]
  volumes: ["runs:/home/scrimmage/runs"]
  restart: "no" # a restart would begin another run
  stop_grace_period: 1m # to save a checkpoint

services:
  orchestrator:
    <<: *service
    command: [python, -P, -m, scrimmage.orchestrator]
    healthcheck: {<<: *health, test: [CMD, scrimmage, health, orchestrator]}

  environment:
    <<: *service
    build: {context: ., dockerfile: docker/Dockerfile}
    command: [python, -P, -m, scrimmage.environment]
    healthcheck: {<<: *health, test: [CMD, scrimmage, health, environment]}

  random_agent:
    <<: *service
    command: [python, -P, -m, scrimmage.random_agent]
    healthcheck: {<<: *health, test: [CMD, scrimmage, health, random_agent]}

  heuristic_agent:
    <<: *service
    command: [python, -P, -m, scrimmage.heuristic_agent]
    healthcheck: {<<: *health, test: [CMD, scrimmage, health, heuristic_agent]}

  dqn_agent:
    <<: *service
    command: [python, -P, -m, scrimmage.dqn_agent]
    healthcheck: {<<: *health, test: [CMD, scrimmage, health, dqn_agent]}

  a2c_agent:
    <<: *service
    command: [python, -P, -m, scrimmage.a2c_agent]
    healthcheck: {<<: *health, test: [CMD, scrimmage, health, a2c_agent]}

  client:
    <<: *client
    environment: {<<: *hosts, ORCHESTRATOR_HOST: orchestrator}
    depends_on: {<<: *participants, orchestrator: {condition: service_healthy}}

  # Its container listens on the private network, and only loopback is published. It answers only to loopback's names.
  web:
    <<: *image
    command: [scrimmage, web, --bind, 0.0.0.0, --port, "8080"]
    ports: ["127.0.0.1:${WEB_PORT:-8080}:8080"]
    environment: {<<: *hosts, ORCHESTRATOR_HOST: orchestrator, SCRIMMAGE_TRUSTED_NETWORK: "true"}
    volumes: ["runs:/home/scrimmage/runs"]
    depends_on: {<<: *participants, orchestrator: {condition: service_healthy}}
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8080); c.request('GET', '/'); exit(c.getresponse().status != 200)"]

  # Cogment's own orchestrator, and the same client with that one address changed.
  cogment:
    <<: *confined
    profiles: [cogment]
    image: cogment/cogment:v2.22.0
    platform: linux/amd64
    user: "65534:65534"
    command: [services, orchestrator]
    healthcheck: {<<: *health, test: [CMD, bash, -c, ": < /dev/tcp/127.0.0.1/9000"]}

  cogment_client:
    <<: *client
    profiles: [cogment]
    environment: {<<: *hosts, ORCHESTRATOR_HOST: cogment}
    depends_on: {<<: *participants, cogment: {condition: service_healthy}}

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:${PROMETHEUS_PORT:-9090}:9090"]
    volumes:
      - ./monitoring/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./monitoring/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus
    healthcheck: {<<: *health, test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]}

  # Read-only, and without accounts: there is no default password to forget to change.
  grafana:
    <<: *confined
    image: grafana/grafana:12.1.0
    ports: ["127.0.0.1:${GRAFANA_PORT:-3000}:3000"]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/provisioning/dashboards/scrimmage.json
    volumes:
      - ./monitoring/grafana/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./monitoring/grafana/datasources:/etc/grafana/provisioning/datasources:ro
    healthcheck: {<<: *health, test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]}
    depends_on: [prometheus]

volumes:
  runs:
  prometheus:
