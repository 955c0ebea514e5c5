queue_sources += files(
  'binding.c',
  'broadcast.c',
  'funnel.c',
  'launcher.c',
  'multi_prog.c',
  'pmi_message.c',
  'pmi_server.c',
  'streams.c',
  'task.c',
  'task_hooks.c',
)
