rule_files: [../../config/prometheus/opentelemetry.rules.yml]
tests:
  - name: two containers that are both pid 1 stay apart, and an application with OpenTelemetry's own metrics is left out
    input_series:
      - {series: 'clrwatch_jit_methods_total{job="clrwatch", instance="a:9787", service="Shop", pid="1", process_id="1"}', values: 10x5}
      - {series: 'clrwatch_jit_methods_total{job="clrwatch", instance="a:9787", service="Shop", pid="1", process_id="2"}', values: 20x5}
      - {series: 'clrwatch_jit_methods_total{job="clrwatch", instance="a:9787", service="Till", pid="7", process_id="3"}', values: 30x5}
      - {series: 'dotnet_jit_compiled_methods_total{job="Till", instance="a:9464"}', values: 31x5}
    promql_expr_test:
      - expr: sum by (job, instance) (dotnet_jit_compiled_methods_total)
        eval_time: 3m
        exp_samples:
          - {labels: '{job="Shop", instance="a:9787/1"}', value: 10}
          - {labels: '{job="Shop", instance="a:9787/2"}', value: 20}
          - {labels: '{job="Till", instance="a:9464"}', value: 31}
