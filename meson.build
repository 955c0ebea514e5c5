project(
  'jobcell',
  'c',
  version: '0.1.0',
  meson_version: '>= 0.56',
  default_options: ['c_std=gnu17', 'warning_level=2', 'buildtype=debugoptimized', 'b_pie=true'],
)

compiler = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-D_FILE_OFFSET_BITS=64',
  '-DJOBCELL_VERSION="@0@"'.format(meson.project_version()),
  compiler.get_supported_arguments(
    '-Wconversion',
    '-Wformat=2',
    '-Wshadow',
    '-Wundef',
    '-Wcast-qual',
    '-Wwrite-strings',
    '-Wmissing-prototypes',
    '-Wstrict-prototypes',
    '-Wvla',
    '-Wno-missing-field-initializers',
    '-fstack-protector-strong',
    '-fstack-clash-protection',
    '-fcf-protection',
  ),
  language: 'c',
)
# A distribution may have chosen a level of its own.
if (
  get_option('optimization') not in ['0', 'plain']
  and get_option('b_sanitize') == 'none'
  and compiler.get_define('_FORTIFY_SOURCE', args: '-O2') == ''
)
  add_project_arguments('-D_FORTIFY_SOURCE=2', language: 'c')
endif
add_project_link_arguments('-Wl,-z,relro,-z,now,-z,noexecstack', language: 'c')

# Meson keeps the compiler's answer to a question for good, even if it is "no such header". Passing
# this makes the question a new one, for checks of what a package may bring later.
afresh = ['-DASKED_AT=' + run_command('date', '+%s%N', check: true).stdout().strip()]

subdir('src')

executable(
  'jobcell',
  cli_sources,
  command_line_sources,
  dependencies: core,
  install: true,
)

curl = dependency('libcurl', required: get_option('influx'), include_type: 'system')
metrics_dependencies = [core, curl, compiler.find_library('dl', required: false)]
metrics = declare_dependency(
  link_with: static_library(
    'metrics',
    metrics_sources,
    curl.found() ? 'src/metrics/influx.c' : 'src/metrics/no_influx.c',
    dependencies: metrics_dependencies,
  ),
  dependencies: metrics_dependencies,
)
executable(
  'jobcell-metrics',
  'src/metrics/main.c',
  command_line_sources,
  dependencies: metrics,
  install: true,
)

yaml = dependency('yaml-0.1', required: get_option('yaml'), include_type: 'system')
if yaml.found()
  translator = declare_dependency(
    link_with: static_library('yaml', 'src/slurm/yaml/translate.c', dependencies: [core, yaml]),
    dependencies: [core, yaml],
  )
  executable('jobcell-yaml', 'src/slurm/yaml/main.c', dependencies: translator, install: true)
endif

queue_libraries = []
has_queue = true
foreach name : ['sqlite3', 'jansson']
  library = dependency(name, required: get_option('queue'), include_type: 'system')
  queue_libraries += library
  has_queue = has_queue and library.found()
endforeach
if has_queue
  queue_libraries += compiler.find_library('m')
  queue = declare_dependency(
    link_with: static_library(
      'queue',
      queue_sources,
      include_directories: queue_schemas,
      dependencies: [core, queue_libraries],
    ),
    dependencies: [core, queue_libraries],
  )
  queue_program = executable(
    'jobcell-queue',
    'src/queue/main.c',
    command_line_sources,
    dependencies: queue,
    install: true,
  )
  pmix = dependency('pmix', version: '>=4.1', required: get_option('pmix'), include_type: 'system')
  if pmix.found()
    executable(
      'jobcell-pmix',
      'src/queue/tasks/pmix/main.c',
      'src/queue/tasks/pmix/server.c',
      dependencies: [queue, pmix],
      install: true,
    )
  endif
  subdir('slurm-compat')
endif
if not get_option('slurm').disabled()
  subdir('plugins')
endif
subdir('packaging')

scdoc = find_program('scdoc', required: get_option('man'))
if scdoc.found()
  subdir('man')
endif

if get_option('fuzz') or get_option('tests').enabled()
  subdir('tests/fuzz')
endif

cmocka = dependency('cmocka', required: get_option('tests'))
if cmocka.found()
  subdir('tests')
endif
