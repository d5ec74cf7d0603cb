# Prometheus alert rules for halfopen. docs/metrics.md describes them.
#
# Each rule aggregates over a job's instances, so one outage raises one alert. A metrics adapter may
# report a removed series as 0 or NaN.
groups:
  - name: halfopen
    rules:
      # An idle breaker stays half-open indefinitely, so this also requires rejections or failures.
      - alert: HalfopenOpenTooLong
        expr: |
          sum by (job, name) (
            halfopen_breaker_state{state=~"open|half_open"} == 1
            or halfopen_keys_parent_state{state=~"open|half_open"} == 1
          )
          and sum by (job, name) (
            rate(halfopen_breaker_rejections_total[5m])
            or rate(halfopen_breaker_calls_total{outcome="failure"}[5m])
          ) > 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.name }} is open on {{ $value }} instances of {{ $labels.job }}"
          description: Probes to the dependency are failing. halfopen_breaker_cause identifies the trip rule.

      # Requires 0.1 retries per second, because at low traffic one retry exceeds the ratio.
      - alert: HalfopenRetryRatioHigh
        expr: |
          sum by (job, name) (rate(halfopen_policy_attempts_total[5m]))
            / sum by (job, name) (rate(halfopen_policy_attempts_total{kind="first"}[5m])) > 1.2
          and sum by (job, name) (rate(halfopen_policy_attempts_total{kind="retry"}[5m])) > 0.1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.job }} makes {{ $value | printf "%.2f" }} attempts per call to {{ $labels.name }}'
          description: Retries are adding load to a failing dependency. Lower the attempts or retry_budget setting.

      - alert: HalfopenBulkheadFull
        expr: |
          sum by (job, name) (rate(halfopen_policy_stopped_total{guard="bulkhead"}[5m]))
            / (
              sum by (job, name) (rate(halfopen_policy_stopped_total[5m]))
              + sum by (job, name) (rate(halfopen_policy_answered_total[5m]))
            ) > 0.05
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.job }} has no bulkhead slot for {{ $value | humanizePercentage }} of calls to {{ $labels.name }}"
          description: The dependency's latency has increased, or the bulkhead setting is too low for the traffic.

      - alert: HalfopenForced
        expr: sum by (job, name, state) (halfopen_breaker_state{state=~"forced_open|forced_closed"}) > 0
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.name }} is still {{ $labels.state }} in {{ $labels.job }}"
          description: Reset the breaker if the incident is over.

      - alert: HalfopenKeysOverflow
        expr: sum by (job, name) (rate(halfopen_keys_overflow_calls_total[5m])) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.name }} has reached max_keys in {{ $labels.job }}"
          description: New keys share the overflow breaker. Raise max_keys, unless the keys are unbounded or abusive.

      - alert: HalfopenClusterDisconnected
        expr: count by (job, name) (halfopen_cluster_connected == 0)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} instances of {{ $labels.job }} cannot reach Redis for {{ $labels.name }}"
          description: These instances probe independently and receive no new overrides. See halfopen_cluster_errors_total.

      - alert: HalfopenConfigRefused
        expr: sum by (job) (halfopen_config_refused) > 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $value }} instances of {{ $labels.job }} failed to load their config file"
          description: These instances use the last valid config, and would fail on restart. Run halfopen check on the file.

      - alert: HalfopenPolicyUnlisted
        expr: sum by (job, name) (halfopen_config_unlisted == 1)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "The config file of {{ $labels.job }} no longer defines {{ $labels.name }}"
          description: The policy keeps its last settings until a restart. Restore its section if the code still uses it.
