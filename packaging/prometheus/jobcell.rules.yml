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
      - alert: JobcellNodeUnfit
        expr: jobcell_node_unfit > 0
        for: 15m
        annotations:
          summary: "The node takes no jobs, and has not come back; jobcell check says why"
      - alert: JobcellStepHung
        expr: jobcell_hung_steps > 0
        for: 5m
        annotations:
          summary: "A slurmstepd hangs and keeps its slot; see jobcell check, and EndHungSteps"
      - alert: JobcellSpaceLow
        expr: >
          jobcell_base_free_bytes < jobcell_base_min_free_bytes + jobcell_base_size_bytes / 20
          or jobcell_base_free_inodes < 1000
        for: 15m
        annotations:
          summary: "The scratch disk is nearly full"
      - alert: JobcellJobsRefused
        expr: >
          increase(jobcell_refused_jobs_total{cause="fault"}[1h]) > 0
          or increase(jobcell_refused_jobs_total{cause="busy"}[1h]) > 20
        annotations:
          summary: "Jobs have had to wait or were requeued ({{ $labels.cause }})"
      - alert: JobcellHeldLarge
        expr: jobcell_held_bytes - jobcell_expendable_bytes > jobcell_base_size_bytes / 4
        for: 1h
        annotations:
          summary: "Held results take over a quarter of the scratch disk; see jobcell held"
      - alert: JobcellConfigBad
        expr: jobcell_config_errors > 0
        for: 5m
        annotations:
          summary: "The config has errors; jobcell config --check names them"
      - alert: JobcellSlurmLeaks
        expr: jobcell_slurm_leaks > 0
        for: 30m
        annotations:
          summary: "Slurm has leaked a {{ $labels.kind }}; see jobcell doctor --slurm"
