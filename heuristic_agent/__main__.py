from scrimmage.protocol.serving import deferred, main
from scrimmage.settings.deployment import Service

main(Service.HEURISTIC_AGENT, deferred("scrimmage.heuristic_agent.service"))
