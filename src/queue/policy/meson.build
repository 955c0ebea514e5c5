queue_sources += files(
  'backfill.c',
  'order.c',
  'placement.c',
  'plan.c',
  'share.c',
  'snapshot.c',
  'span.c',
)
