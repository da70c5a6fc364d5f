# promtool test rules monitoring/alerts.test.yml
rule_files:
  - alerts.yml

evaluation_interval: 15s

tests:
  - name: a silent service and a vanished one are down, and a quick restart is not
    interval: 15s
    input_series:
      - {series: 'up{job="orchestrator", instance="a:9100"}', values: 1 1 0 0 1x12}
      - {series: 'up{job="environment", instance="a:9101"}', values: 1x16}
      - {series: 'up{job="environment", instance="b:9101"}', values: 1x3 0x12}
      - {series: 'up{job="random_agent", instance="a:9102"}', values: 1x16}
      - {series: 'up{job="dqn_agent", instance="a:9103"}', values: 1x3 stale}
      - {series: 'up{job="heuristic_agent", instance="a:9104"}', values: 1x16}
      - {series: 'up{job="a2c_agent", instance="a:9105"}', values: 1x16}
    alert_rule_test:
      - {alertname: ServiceDown, eval_time: 45s}
      - {alertname: ServiceDown, eval_time: 1m45s}
      - alertname: ServiceDown
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, job: environment, instance: "b:9101"}
            exp_annotations: {summary: "environment does not answer at b:9101"}
          - exp_labels: {severity: critical, job: dqn_agent}
            exp_annotations: {summary: dqn_agent does not answer}

  - name: only a learner that should be taking steps has stalled
    interval: 15s
    input_series:
      - {series: 'scrimmage_learner_training_runs{job="a2c_agent", instance="stuck"}', values: 1x40}
      - {series: 'scrimmage_learner_steps_total{job="a2c_agent", instance="stuck"}', values: 0+100x8 800x31}
      - {series: 'scrimmage_learner_training_runs{job="a2c_agent", instance="busy"}', values: 1x40}
      - {series: 'scrimmage_learner_steps_total{job="a2c_agent", instance="busy"}', values: 0+100x40}
      - {series: 'scrimmage_learner_training_runs{job="dqn_agent", instance="done"}', values: 1x8 0x31}
      - {series: 'scrimmage_learner_steps_total{job="dqn_agent", instance="done"}', values: 0+100x8 800x31}
    alert_rule_test:
      - {alertname: TrainingStalled, eval_time: 6m}
      - alertname: TrainingStalled
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, job: a2c_agent, instance: stuck}
            exp_annotations: {summary: a2c_agent at stuck has a run in training that takes no steps}

  - name: repeated faults count, and ordinary endings and one mishap do not
    interval: 15s
    input_series:
      - {series: 'scrimmage_trials_ended_total{cause="completed"}', values: 0+50x60}
      - {series: 'scrimmage_trials_ended_total{cause="terminated"}', values: 0+50x60}
      - {series: 'scrimmage_trials_ended_total{cause="max_steps"}', values: 0+50x60}
      - {series: 'scrimmage_trials_ended_total{cause="disconnected"}', values: 0x9 2x50}
      - {series: 'scrimmage_trials_ended_total{cause="timeout"}', values: 0x19 1+1x9 10x30}
    alert_rule_test:
      - {alertname: TrialsFailing, eval_time: 5m}
      - alertname: TrialsFailing
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, cause: timeout}
            exp_annotations: {summary: "Trials are failing (timeout); the orchestrator's log says why"}
      - {alertname: TrialsFailing, eval_time: 14m}
