# Prometheus rules for continuous Plumline jobs. The thresholds suit a commit interval of seconds.
groups:
  - name: plumline
    rules:
      - alert: PlumlineJobGone
        expr: >-
          count by (job_name) (max_over_time(flink_taskmanager_job_task_operator_plumline_records[1h]))
          unless count by (job_name) (flink_taskmanager_job_task_operator_plumline_records)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job_name }} ran within the last hour, and reports no metrics now"
          description: plumline status says whether it was stopped, is dead or hung, or has failed, and why.

      - alert: PlumlineRestarting
        expr: >-
          max by (job_name) (delta(flink_jobmanager_job_numRestarts[15m])) > 3
          and count by (job_name) (max_over_time(flink_taskmanager_job_task_operator_plumline_records[1h]))
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job_name }} keeps restarting"
          description: plumline status gives the last failure.

      - alert: PlumlineNoCheckpoints
        expr: >-
          max by (job_name) (changes(flink_jobmanager_job_numberOfCompletedCheckpoints[10m])) == 0
          and count by (job_name) (flink_taskmanager_job_task_operator_plumline_records)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job_name }} completes no checkpoint, and so commits nothing"
          description: Check the checkpoint storage, and run plumline status for a session that blocks the merge.

      # The lag that plumline status shows. It also grows while nothing is read or committed.
      - alert: PlumlineCommitLag
        expr: max by (job_name) (flink_taskmanager_job_task_operator_plumline_lagMillis) > 300000
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job_name }} is more than five minutes behind its source"
          description: plumline status says what it waits for. If commits are slow, look at the database. If they are quick, raise the parallelism.

      - alert: PlumlineSlowCommits
        expr: >-
          max by (job_name, table) (flink_taskmanager_job_task_operator_plumline_table_commitMillis) > 60000
          and sum by (job_name, table) (increase(flink_taskmanager_job_task_operator_plumline_table_recordsIn[10m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Commits to {{ $labels.table }} take more than a minute"
          description: plumline check advises on indexes and distribution keys.

      - alert: PlumlineStagedBacklog
        expr: >-
          sum by (job_name, table) (flink_taskmanager_job_task_operator_plumline_table_stagedBacklog) > 0
          and sum by (job_name, table) (increase(flink_taskmanager_job_task_operator_plumline_table_rowsMerged[10m])) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Rows are staged for {{ $labels.table }}, but none is merged"
          description: plumline status names any session that blocks the merge.

      - alert: PlumlineRejects
        expr: sum by (job_name, table) (increase(flink_taskmanager_job_task_operator_plumline_table_rejects[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Records for {{ $labels.table }} were rejected"
          description: The rejects table in the work schema holds each record and its reason. Mend the cause, and run plumline retry.

      - alert: PlumlineDroppedFields
        expr: sum by (job_name, table) (increase(flink_taskmanager_job_task_operator_plumline_table_droppedFields[15m])) > 0
        labels: {severity: info}
        annotations:
          summary: "Records for {{ $labels.table }} have fields with no column"
          description: Add the column, or set evolve, or set unknown-fields to ignore.
