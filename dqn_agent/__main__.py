from scrimmage.protocol.serving import deferred, main
from scrimmage.settings.deployment import Service

main(Service.DQN_AGENT, deferred("scrimmage.dqn_agent.service"))
