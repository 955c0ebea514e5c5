# `jobcell` has these too, for held scratch.
queue_client_sources = files('client/client.c', 'client/connection.c', 'wire.c')

queue_sources = queue_client_sources + files(
  'commands/control.c',
  'commands/daemon.c',
  'commands/logs.c',
  'commands/queue.c',
  'commands/submit.c',
  'compat/allocation.c',
  'compat/fields.c',
  'compat/flags.c',
  'compat/sacct.c',
  'compat/sbatch.c',
  'compat/scancel.c',
  'compat/scontrol.c',
  'compat/sinfo.c',
  'compat/squeue.c',
  'compat/srun.c',
  'daemon/admission.c',
  'daemon/capacity.c',
  'daemon/conclusion.c',
  'daemon/daemon.c',
  'daemon/events.c',
  'daemon/home.c',
  'daemon/launch.c',
  'daemon/listing.c',
  'daemon/outsiders.c',
  'daemon/requests.c',
  'daemon/run_file.c',
  'daemon/runs.c',
  'daemon/schedule.c',
  'daemon/server.c',
  'daemon/trouble.c',
  'model/amounts.c',
  'model/array.c',
  'model/dependency.c',
  'model/ids.c',
  'model/job.c',
  'model/state.c',
  'model/submission.c',
  'policy/backfill.c',
  'policy/order.c',
  'policy/placement.c',
  'policy/plan.c',
  'policy/share.c',
  'policy/snapshot.c',
  'store/database.c',
  'store/jobs.c',
  'store/marks.c',
  'store/needs.c',
  'store/submissions.c',
)

# Each schema becomes the initializer of an array of bytes.
foreach schema : ['store/schema-1.sql']
  configure_file(
    input: schema,
    output: '@PLAINNAME@.inc',
    command: [find_program('store/embed'), '@INPUT@'],
    capture: true,
  )
endforeach
queue_schemas = include_directories('.')
