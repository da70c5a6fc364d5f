"""Serving and calling: trial streams, the learner API, health, metrics and TLS."""

import os

# gRPC's own log lines would only repeat the errors that are reported here. Both are read when it is imported.
os.environ.setdefault("GRPC_VERBOSITY", "NONE")
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
