queue_sources += files(
  'control.c',
  'daemon.c',
  'enter.c',
  'logs.c',
  'queue.c',
  'submit.c',
)
