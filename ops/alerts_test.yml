# Unit tests for `promtool test rules`: when each alert must and must not fire, with its real durations.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: HalfopenOpenTooLong fires across probe rounds, resolves, and ignores an idle breaker
    interval: 1m
    input_series:
      - series: halfopen_breaker_state{job="shop",instance="1",name="fraud",state="open"}
        values: 0 1 1 0 1 1 0 1 1 0
      - series: halfopen_breaker_state{job="shop",instance="1",name="fraud",state="half_open"}
        values: 0 0 0 1 0 0 1 0 0 0
      - series: halfopen_keys_parent_state{job="shop",instance="2",name="fraud",state="open"}
        values: 0 1x7 0
      - series: halfopen_breaker_rejections_total{job="shop",instance="1",name="fraud",reason="open"}
        values: 0+100x9
      - series: halfopen_breaker_state{job="shop",instance="1",name="idle",state="half_open"}
        values: 1x9
      - series: halfopen_breaker_rejections_total{job="shop",instance="1",name="idle",reason="open"}
        values: 7x9
    promql_expr_test:
      - { eval_time: 5m, expr: 'ALERTS{alertstate="firing"}', exp_samples: [] }
      - { eval_time: 9m, expr: ALERTS, exp_samples: [] }
    alert_rule_test:
      - eval_time: 6m
        alertname: HalfopenOpenTooLong
        exp_alerts:
          - exp_labels: { job: shop, name: fraud, severity: critical }
            exp_annotations:
              summary: fraud is open on 2 instances of shop
              description: Probes to the dependency are failing. halfopen_breaker_cause identifies the trip rule.

  - name: ratio alerts fire above their thresholds, and not at low traffic
    interval: 1m
    input_series:
      - { series: 'halfopen_policy_attempts_total{job="shop",name="a",kind="first"}', values: 0+100x9 }
      - { series: 'halfopen_policy_attempts_total{job="shop",name="a",kind="retry"}', values: 0+21x9 }
      - { series: 'halfopen_policy_attempts_total{job="shop",name="b",kind="first"}', values: 0+100x9 }
      - { series: 'halfopen_policy_attempts_total{job="shop",name="b",kind="retry"}', values: 0+19x9 }
      - { series: 'halfopen_policy_attempts_total{job="shop",name="c",kind="first"}', values: 0+1x9 }
      - { series: 'halfopen_policy_attempts_total{job="shop",name="c",kind="retry"}', values: 0+2x9 }
      - { series: 'halfopen_policy_answered_total{job="shop",name="a"}', values: 0+94x9 }
      - { series: 'halfopen_policy_stopped_total{job="shop",name="a",guard="bulkhead"}', values: 0+6x9 }
      - { series: 'halfopen_policy_answered_total{job="shop",name="b"}', values: 0+46x9 }
      - { series: 'halfopen_policy_stopped_total{job="shop",name="b",guard="bulkhead"}', values: 0+4x9 }
      - { series: 'halfopen_policy_stopped_total{job="shop",name="b",guard="shedding"}', values: 0+50x9 }
    alert_rule_test:
      - eval_time: 9m
        alertname: HalfopenRetryRatioHigh
        exp_alerts:
          - exp_labels: { job: shop, name: a, severity: warning }
            exp_annotations:
              summary: shop makes 1.21 attempts per call to a
              description: Retries are adding load to a failing dependency. Lower the attempts or retry_budget setting.
      - eval_time: 9m
        alertname: HalfopenBulkheadFull
        exp_alerts:
          - exp_labels: { job: shop, name: a, severity: warning }
            exp_annotations:
              summary: shop has no bulkhead slot for 6% of calls to a
              description: The dependency's latency has increased, or the bulkhead setting is too low for the traffic.

  - name: the other alerts fire after their pending periods, and ignore a healthy job
    interval: 1m
    input_series:
      - { series: 'halfopen_config_refused{job="shop"}', values: 1x60 }
      - { series: 'halfopen_config_refused{job="healthy"}', values: 0x60 }
      - { series: 'halfopen_config_unlisted{job="shop",name="a"}', values: 1x60 }
      - { series: 'halfopen_config_unlisted{job="healthy",name="a"}', values: 1 0x59 }
      - { series: 'halfopen_cluster_connected{job="shop",name="a"}', values: 0x60 }
      - { series: 'halfopen_cluster_connected{job="healthy",name="a"}', values: 1x60 }
      - { series: 'halfopen_keys_overflow_calls_total{job="shop",name="a"}', values: 0+1x60 }
      - { series: 'halfopen_keys_overflow_calls_total{job="healthy",name="a"}', values: 0 9x59 }
      - { series: 'halfopen_breaker_state{job="shop",name="a",state="forced_closed"}', values: 1x60 }
      - { series: 'halfopen_breaker_state{job="healthy",name="a",state="forced_closed"}', values: 0x60 }
    promql_expr_test:
      # The number of minutes for which each alert has fired.
      - eval_time: 60m
        expr: sum by (alertname, job) (count_over_time(ALERTS{alertstate="firing"}[2h]))
        exp_samples:
          - { labels: '{alertname="HalfopenConfigRefused",job="shop"}', value: 56 }
          - { labels: '{alertname="HalfopenPolicyUnlisted",job="shop"}', value: 46 }
          - { labels: '{alertname="HalfopenClusterDisconnected",job="shop"}', value: 46 }
          - { labels: '{alertname="HalfopenKeysOverflow",job="shop"}', value: 45 }
          - { labels: '{alertname="HalfopenForced",job="shop"}', value: 1 }
