queue_sources += files(
  'alarms.c',
  'backlog.c',
  'database.c',
  'jobs.c',
  'marks.c',
  'needs.c',
  'outbox.c',
  'progress.c',
  'step_logs.c',
  'submissions.c',
  'usage.c',
)

# Each schema becomes the initializer of an array of bytes.
foreach schema : ['schema-1.sql', 'schema-2.sql', 'schema-3.sql', 'schema-4.sql']
  configure_file(
    input: schema,
    output: '@PLAINNAME@.inc',
    command: [find_program('embed'), '@INPUT@'],
    capture: true,
  )
endforeach
queue_schemas = include_directories('.')
