# For `promtool test rules`.
rule_files:
  - ../packaging/prometheus/jobcell.rules.yml
tests:
  - interval: 1m
    input_series:
      - series: 'jobcell_cell_stuck_seconds{id="4711"}'
        values: "0+60x20"
      - series: jobcell_collected_timestamp_seconds
        values: "0+60x10 600x10"
    alert_rule_test:
      - {eval_time: 9m, alertname: JobcellCellStuck}
      - {eval_time: 12m, alertname: JobcellMetricsStale}
      - eval_time: 12m
        alertname: JobcellCellStuck
        exp_alerts:
          - exp_labels: {id: "4711"}
            exp_annotations: {summary: "Cell 4711 is stuck; jobcell check names what holds it"}
      - eval_time: 18m
        alertname: JobcellMetricsStale
        exp_alerts:
          - exp_annotations: {summary: "The collector has stopped, so the other alerts are blind"}
