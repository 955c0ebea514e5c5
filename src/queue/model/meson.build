queue_sources += files(
  'amounts.c',
  'array.c',
  'dependency.c',
  'features.c',
  'gpu_type.c',
  'ids.c',
  'job.c',
  'mail_type.c',
  'nice.c',
  'operand.c',
  'state.c',
  'submission.c',
)
