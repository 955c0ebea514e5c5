unit_dependencies = [core, cmocka]
unit_support = static_library('support', 'support.c', 'forest.c', dependencies: unit_dependencies)

foreach area : [
  'cpus',
  'hostlist',
  'job_options',
  'json',
  'mountinfo',
  'path',
  'record',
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
  executable(
    'test_queue_parsers',
    'test_queue_parsers.c',
    link_with: unit_support,
    dependencies: [queue, cmocka],
  )
endif
