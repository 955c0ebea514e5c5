queue_sources += files(
  'fields.c',
  'sacct.c',
  'scancel.c',
  'scontrol.c',
  'sinfo.c',
  'squeue.c',
)
