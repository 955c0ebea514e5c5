unit_dependencies = [core, cmocka]
unit_support = static_library('support', 'support.c', 'forest.c', dependencies: unit_dependencies)

foreach area : [
  'cpus',
  'gres',
  'hostlist',
  'job_options',
  'json',
  'mountinfo',
  'path',
  'record',
  'shortcut',
  'ssh_includes',
  'syntax',
  'text',
  'tree',
  'tree_root',
  'units',
]
  name = 'test_' + area
  executable(name, name + '.c', link_with: unit_support, dependencies: unit_dependencies)
endforeach

executable(
  'test_metrics',
  'test_metrics.c',
  link_with: unit_support,
  dependencies: [metrics, cmocka],
)

if has_queue
  foreach area, helpers : {
    'backlog': [],
    'listings': [],
    'model': [],
    'month': ['simulation.c'],
    'options': [],
    'parsers': [],
    'policy': ['simulation.c'],
    'steps': [],
  }
    name = 'test_queue_' + area
    executable(name, name + '.c', helpers, link_with: unit_support, dependencies: [queue, cmocka])
  endforeach
endif
