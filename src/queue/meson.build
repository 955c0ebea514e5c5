# `jobcell` has these too: for held scratch, and to supervise steps.
queue_shared_sources = files(
  'client/client.c',
  'client/connection.c',
  'client/dates.c',
  'client/warning.c',
  'steps/book.c',
  'steps/entrance.c',
  'steps/order.c',
  'steps/seating.c',
  'steps/share.c',
  'steps/supervisor.c',
  'wire.c',
)

queue_sources = files(
  'client/attached.c',
  'client/console.c',
  'client/downtime.c',
  'client/step_run.c',
  'client/steps.c',
)
foreach folder : ['model', 'policy', 'store', 'daemon', 'commands', 'compat', 'compat/views', 'tasks']
  subdir(folder)
endforeach
