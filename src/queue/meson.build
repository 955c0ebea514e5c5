# `jobcell` has these too, for held scratch.
queue_client_sources = files('client/client.c', 'client/connection.c', 'wire.c')

queue_sources = queue_client_sources
foreach folder : ['model', 'policy', 'store', 'daemon', 'commands', 'compat', 'compat/views']
  subdir(folder)
endforeach
