from scrimmage.protocol.serving import deferred, main
from scrimmage.settings.deployment import Service

main(Service.ENVIRONMENT, deferred("scrimmage.environment.service"))
