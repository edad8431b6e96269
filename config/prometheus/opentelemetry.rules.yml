# Gives clrwatch's figures the names of OpenTelemetry's .NET runtime metrics, for dashboards that expect those.
# As there, `job` is the service and `instance` one process of it. A job that exports these metrics itself is left
# out, so that nothing is counted twice. docs/metrics.md says where the figures differ.
groups:
  - name: clrwatch.opentelemetry
    rules:
      - record: dotnet_jit_compiled_methods_total
        expr: |
          label_join(label_replace(
            clrwatch_jit_methods_total,
            "job", "$1", "service", "(.+)"), "instance", "/", "instance", "process_id")
          unless on (job) dotnet_jit_compiled_methods_total{process_id=""}
      - record: dotnet_jit_compiled_il_size_bytes_total
        expr: |
          label_join(label_replace(
            clrwatch_jit_il_bytes_total,
            "job", "$1", "service", "(.+)"), "instance", "/", "instance", "process_id")
          unless on (job) dotnet_jit_compiled_methods_total{process_id=""}
      - record: dotnet_jit_compilation_time_seconds_total
        expr: |
          label_join(label_replace(
            clrwatch_jit_seconds_total,
            "job", "$1", "service", "(.+)"), "instance", "/", "instance", "process_id")
          unless on (job) dotnet_jit_compiled_methods_total{process_id=""}
      - record: dotnet_gc_collections_total
        expr: |
          label_join(label_replace(
            sum without (generation) (label_replace(clrwatch_gc_by_generation_total, "gc_heap_generation", "$1", "generation", "(.+)")),
            "job", "$1", "service", "(.+)"), "instance", "/", "instance", "process_id")
          unless on (job) dotnet_jit_compiled_methods_total{process_id=""}
      - record: dotnet_gc_pause_time_seconds_total
        expr: |
          label_join(label_replace(
            clrwatch_gc_pause_seconds_total,
            "job", "$1", "service", "(.+)"), "instance", "/", "instance", "process_id")
          unless on (job) dotnet_jit_compiled_methods_total{process_id=""}
      - record: dotnet_gc_heap_total_allocated_bytes_total
        expr: |
          label_join(label_replace(
            clrwatch_gc_allocated_bytes_total,
            "job", "$1", "service", "(.+)"), "instance", "/", "instance", "process_id")
          unless on (job) dotnet_jit_compiled_methods_total{process_id=""}
      - record: dotnet_gc_last_collection_heap_size_bytes
        expr: |
          label_join(label_replace(
            sum without (generation) (label_replace(clrwatch_gc_heap_size_bytes, "gc_heap_generation", "$1", "generation", "(.+)")),
            "job", "$1", "service", "(.+)"), "instance", "/", "instance", "process_id")
          unless on (job) dotnet_jit_compiled_methods_total{process_id=""}
      - record: dotnet_assembly_count
        expr: |
          label_join(label_replace(
            clrwatch_loader_assemblies_live,
            "job", "$1", "service", "(.+)"), "instance", "/", "instance", "process_id")
          unless on (job) dotnet_jit_compiled_methods_total{process_id=""}
      - record: dotnet_exceptions_total
        expr: |
          label_join(label_replace(
            clrwatch_exceptions_thrown_total,
            "job", "$1", "service", "(.+)"), "instance", "/", "instance", "process_id")
          unless on (job) dotnet_jit_compiled_methods_total{process_id=""}
      - record: dotnet_monitor_lock_contentions_total
        expr: |
          label_join(label_replace(
            clrwatch_contention_waits_total,
            "job", "$1", "service", "(.+)"), "instance", "/", "instance", "process_id")
          unless on (job) dotnet_jit_compiled_methods_total{process_id=""}
