# Scrimmage's two games, as Cogment's SDK needs them described. The .proto files are those of protos/.
import:
  proto:
    - rps.proto
    - bloodbowl.proto

environment:
  config_type: rps.EnvironmentConfig

actor_classes:
  - name: player
    action:
      space: rps.PlayerAction
    observation:
      space: rps.Observation
  - name: coach
    action:
      space: bloodbowl.Action
    observation:
      space: bloodbowl.Observation
