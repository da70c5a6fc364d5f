from scrimmage.protocol.serving import main
from scrimmage.settings.deployment import Service

from .service import install

main(Service.ORCHESTRATOR, install)
