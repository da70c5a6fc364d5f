"""Programs that drive a peer, each run in a process of its own."""
