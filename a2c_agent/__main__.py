from scrimmage.protocol.serving import deferred, main
from scrimmage.settings.deployment import Service

main(Service.A2C_AGENT, deferred("scrimmage.a2c_agent.service"))
