groups:
  - name: scrimmage
    rules:
      # A stopped container leaves Docker's DNS, so its target vanishes instead of failing.
      - alert: ServiceDown
        expr: |
          up == 0
          or absent(up{job="orchestrator"})
          or absent(up{job="environment"})
          or absent(up{job="random_agent"})
          or absent(up{job="dqn_agent"})
          or absent(up{job="heuristic_agent"})
          or absent(up{job="a2c_agent"})
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.job }} does not answer{{ with $labels.instance }} at {{ . }}{{ end }}"

      # Frozen policies and finished runs are not counted as training.
      - alert: TrainingStalled
        expr: scrimmage_learner_training_runs > 0 and rate(scrimmage_learner_steps_total[1m]) == 0
        for: 4m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.job }} at {{ $labels.instance }} has a run in training that takes no steps"

      # A count, not a share: a Blood Bowl training trial lasts as long as its run, so it seldom ends well.
      - alert: TrialsFailing
        expr: |
          sum by (cause) (increase(scrimmage_trials_ended_total{cause!~"completed|terminated|max_steps"}[5m])) >= 5
        labels:
          severity: warning
        annotations:
          summary: "Trials are failing ({{ $labels.cause }}); the orchestrator's log says why"
