queue_sources += files(
  'amounts.c',
  'array.c',
  'dependency.c',
  'features.c',
  'ids.c',
  'job.c',
  'operand.c',
  'state.c',
  'submission.c',
)
