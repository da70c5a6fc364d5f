from scrimmage.protocol.serving import deferred, main
from scrimmage.settings.deployment import Service

main(Service.RANDOM_AGENT, deferred("scrimmage.random_agent.service"))
