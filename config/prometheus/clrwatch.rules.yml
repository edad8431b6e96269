# Recording and alerting rules for a fleet of clrwatch daemons. They expect the scrape job to be named "clrwatch".
# Each daemon judges its own processes; these rules pass its verdicts on and add what no one daemon can know.
# Use either them or the daemons' [alertmanager] section: with both, each alert arrives twice.
groups:
  - name: clrwatch.processes
    rules:
      # Holds an alert while its daemon cannot be scraped, since being blind is no reason to resolve it.
      - record: clrwatch:alert:firing
        expr: |
          clrwatch_alert{state="firing"}
          or (clrwatch:alert:firing and on (job, instance) up == 0)
      - record: service:clrwatch_jit_methods:rate5m
        expr: sum by (service) (rate(clrwatch_jit_methods_total[5m]))
      - record: service:clrwatch_jit_seconds:rate5m
        expr: sum by (service) (rate(clrwatch_jit_seconds_total[5m]))
      - record: service_cause:clrwatch_jit_by_cause:rate5m
        expr: sum by (service, cause) (rate(clrwatch_jit_by_cause_total[5m]))
      - record: service:clrwatch_gc_pause_seconds:max_rate5m
        expr: max by (service) (rate(clrwatch_gc_pause_seconds_total[5m]))
      - record: service:clrwatch_gc_pause_duration_seconds:p99_5m
        expr: histogram_quantile(0.99, sum by (service, le) (rate(clrwatch_gc_pause_duration_seconds_bucket[5m])))
      - record: service:clrwatch_exceptions_thrown:rate5m
        expr: sum by (service) (rate(clrwatch_exceptions_thrown_total[5m]))

      - alert: JitStorm
        expr: clrwatch:alert:firing{rule="JitStorm"}
        annotations:
          summary: '{{ $labels.service }} (pid {{ $labels.pid }} on {{ $labels.host }}) keeps compiling generated code; the cause is {{ $labels.cause }}.'
          runbook_url: 'http://{{ $labels.instance }}/docs/runbook.md#jitstorm'
      - alert: ClrwatchAlert
        expr: clrwatch:alert:firing{rule!="JitStorm"}
        annotations:
          summary: '{{ $labels.rule }} is firing on {{ $labels.host }}{{ with $labels.service }} for {{ . }}{{ end }}.'
          runbook_url: 'http://{{ $labels.instance }}/docs/runbook.md#{{ $labels.rule | toLower }}'
      # Let this inhibit JitStorm, with `equal: [service, cause]`, so that a bad release pages once.
      - alert: JitStormOnManyHosts
        expr: count by (service, cause) (count by (service, cause, host) (clrwatch:alert:firing{rule="JitStorm"})) >= 3
        labels:
          severity: page
        annotations:
          summary: '{{ $labels.service }} is in a JIT storm on {{ $value }} hosts; the cause is {{ $labels.cause }}.'

  - name: clrwatch.health
    rules:
      - alert: ClrwatchDown
        expr: up{job="clrwatch"} == 0
        for: 5m
        labels:
          severity: ticket
        annotations:
          summary: 'clrwatch at {{ $labels.instance }} cannot be scraped, so its processes are not watched.'
      - alert: ClrwatchLeavesProcessesOut
        expr: clrwatch_processes_left_out > 0 or rate(clrwatch_ingest_events_over_process_limit_total[5m]) > 0
        for: 15m
        labels:
          severity: ticket
        annotations:
          summary: 'clrwatch at {{ $labels.instance }} has reached max_metric_processes or max_processes.'
      - alert: ClrwatchCannotNotify
        expr: rate(clrwatch_notifications_failed_total[5m]) > 0 and rate(clrwatch_notifications_sent_total[5m]) == 0
        for: 10m
        labels:
          severity: ticket
        annotations:
          summary: 'clrwatch at {{ $labels.instance }} cannot reach its {{ $labels.kind }} {{ $labels.receiver }}.'
