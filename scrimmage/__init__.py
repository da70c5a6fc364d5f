"""Scrimmage: reinforcement learning on Blood Bowl and rock-paper-scissors, through Cogment-compatible services."""
