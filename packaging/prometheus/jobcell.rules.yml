# Example alerts. Name this file under rule_files in prometheus.yml.
groups:
  - name: jobcell
    rules:
      - alert: JobcellCellStuck
        expr: jobcell_cell_stuck_seconds > 600
        annotations:
          summary: "Cell {{ $labels.id }} is stuck; jobcell check names what holds it"
      - alert: JobcellNotSwept
        expr: jobcell_cells{state="dead"} > 0
        for: 10m
        annotations:
          summary: "Dead cells are not being swept; is jobcell-sweep.timer on?"
      - alert: JobcellDeletionBehind
        expr: jobcell_awaiting_deletion_bytes > 100e9
        for: 30m
        annotations:
          summary: "Over 100 GB of scratch has been waiting for deletion"
      - alert: JobcellCleanupSlow
        expr: jobcell_recent_mean_cleanup_seconds > 60
        for: 30m
        annotations:
          summary: "Cleanup takes over a minute a job"
      - alert: JobcellMetricsStale
        expr: time() - jobcell_collected_timestamp_seconds > 300
        annotations:
          summary: "The collector has stopped, so the other alerts are blind"
      - alert: JobcellExportLosing
        expr: increase(jobcell_export_dropped_bytes_total[15m]) > 0
        annotations:
          summary: "Points for InfluxDB are being dropped"
