queue_sources += files(
  'control.c',
  'daemon.c',
  'logs.c',
  'queue.c',
  'submit.c',
)
