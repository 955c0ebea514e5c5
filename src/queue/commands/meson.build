queue_sources += files(
  'administer.c',
  'control.c',
  'daemon.c',
  'enter.c',
  'job_rows.c',
  'logs.c',
  'overview.c',
  'queue.c',
  'status.c',
  'submit.c',
  'update.c',
)
