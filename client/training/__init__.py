"""Driving a campaign from its first step to its last."""
