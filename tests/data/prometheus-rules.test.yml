# For `promtool test rules`.
rule_files: [../../config/prometheus/clrwatch.rules.yml]
evaluation_interval: 1m
tests:
  - name: a storm is held while its daemon is away, and ends when the daemon says so
    interval: 1m
    input_series:
      - series: up{job="clrwatch", instance="a:9787"}
        values: 1 1 1 0x9 1x5
      - series: clrwatch_alert{job="clrwatch", instance="a:9787", host="a", service="Shop", pid="7", rule="JitStorm", severity="page", state="firing", cause="regex"}
        values: _ 1 1 stale
    alert_rule_test:
      - { eval_time: 0m, alertname: JitStorm }
      - eval_time: 2m
        alertname: JitStorm
        exp_alerts: &storm
          - exp_labels: { job: clrwatch, instance: "a:9787", host: a, service: Shop, pid: "7", rule: JitStorm, severity: page, state: firing, cause: regex }
            exp_annotations:
              summary: Shop (pid 7 on a) keeps compiling generated code; the cause is regex.
              runbook_url: http://a:9787/docs/runbook.md#jitstorm
      - { eval_time: 12m, alertname: JitStorm, exp_alerts: *storm }
      - { eval_time: 14m, alertname: JitStorm }
      - { eval_time: 2m, alertname: JitStormOnManyHosts }
      - { eval_time: 7m, alertname: ClrwatchDown }
      - eval_time: 9m
        alertname: ClrwatchDown
        exp_alerts:
          - exp_labels: { job: clrwatch, instance: "a:9787", severity: ticket }
            exp_annotations: { summary: "clrwatch at a:9787 cannot be scraped, so its processes are not watched." }

  - name: hosts are counted once each, and pending alerts not at all
    interval: 1m
    input_series:
      - { series: 'clrwatch_alert{host="a", service="Shop", pid="1", rule="JitStorm", state="firing", cause="regex"}', values: 1x3 }
      - { series: 'clrwatch_alert{host="a", service="Shop", pid="2", rule="JitStorm", state="firing", cause="regex"}', values: 1x3 }
      - { series: 'clrwatch_alert{host="b", service="Shop", pid="1", rule="JitStorm", state="firing", cause="regex"}', values: 1x3 }
      - { series: 'clrwatch_alert{host="c", service="Shop", pid="1", rule="JitStorm", state="firing", cause="regex"}', values: _ _ 1 1 }
      - { series: 'clrwatch_alert{host="d", service="Shop", pid="1", rule="JitStorm", state="pending", cause="regex"}', values: 1x3 }
      - { series: 'clrwatch_alert{instance="d:9787", host="d", rule="FeedDown", severity="page", state="firing"}', values: 1x3 }
    alert_rule_test:
      - { eval_time: 1m, alertname: JitStormOnManyHosts }
      - eval_time: 2m
        alertname: JitStormOnManyHosts
        exp_alerts:
          - exp_labels: { service: Shop, cause: regex, severity: page }
            exp_annotations: { summary: Shop is in a JIT storm on 3 hosts; the cause is regex. }
      - eval_time: 1m
        alertname: ClrwatchAlert
        exp_alerts:
          - exp_labels: { instance: "d:9787", host: d, rule: FeedDown, severity: page, state: firing }
            exp_annotations: { summary: FeedDown is firing on d., runbook_url: "http://d:9787/docs/runbook.md#feeddown" }

  - name: the daemon's own troubles
    interval: 1m
    input_series:
      - { series: 'clrwatch_processes_left_out{instance="a"}', values: 3x20 }
      - { series: 'clrwatch_notifications_failed_total{instance="a", kind="webhook", receiver="chat"}', values: 0+6x20 }
      - { series: 'clrwatch_notifications_sent_total{instance="a", kind="webhook", receiver="chat"}', values: 4x20 }
      - { series: 'clrwatch_notifications_failed_total{instance="a", kind="webhook", receiver="flaky"}', values: 0+1x20 }
      - { series: 'clrwatch_notifications_sent_total{instance="a", kind="webhook", receiver="flaky"}', values: 0+1x20 }
    alert_rule_test:
      - eval_time: 16m
        alertname: ClrwatchLeavesProcessesOut
        exp_alerts:
          - exp_labels: { instance: a, severity: ticket }
            exp_annotations: { summary: clrwatch at a has reached max_metric_processes or max_processes. }
      - eval_time: 16m
        alertname: ClrwatchCannotNotify
        exp_alerts:
          - exp_labels: { instance: a, kind: webhook, receiver: chat, severity: ticket }
            exp_annotations: { summary: clrwatch at a cannot reach its webhook chat. }

  - name: rates add up over the hosts of a service
    interval: 1m
    input_series:
      - { series: 'clrwatch_jit_by_cause_total{host="a", service="Shop", cause="regex"}', values: 0+60x10 }
      - { series: 'clrwatch_jit_by_cause_total{host="b", service="Shop", cause="regex"}', values: 0+120x10 }
    promql_expr_test:
      - expr: service_cause:clrwatch_jit_by_cause:rate5m
        eval_time: 10m
        exp_samples:
          - { labels: 'service_cause:clrwatch_jit_by_cause:rate5m{service="Shop", cause="regex"}', value: 3 }
