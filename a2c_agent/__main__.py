import os

from scrimmage.protocol.serving import deferred, main
from scrimmage.settings.deployment import Service

# OpenMP's threads would wait for each other by spinning for milliseconds, which ruins two runs that share the cores.
os.environ.setdefault("GOMP_SPINCOUNT", "1000")
main(Service.A2C_AGENT, deferred("scrimmage.a2c_agent.service"))
