# Slurm's own programs load them, so they have no sanitizer, and export only their hooks.
settings = {
  'include_directories': ['..', '../src'],
  'gnu_symbol_visibility': 'hidden',
  'override_options': ['b_sanitize=none'],
}
program = get_option('prefix') / get_option('bindir') / 'jobcell'

slurm_source = get_option('slurm_source')
slurm_includes = slurm_source == '' ? [] : ['-isystem', slurm_source]
check_args = slurm_includes + afresh
if not compiler.has_header('slurm/spank.h', args: check_args, required: get_option('slurm'))
  subdir_done()
endif

# It is 0xYYMMPP.
number = compiler.get_define(
  'SLURM_VERSION_NUMBER',
  prefix: '#include <slurm/slurm_version.h>',
  args: check_args,
)
parts = []
foreach shift : ['16', '8', '0']
  parts += compiler.compute_int('@0@ >> @1@ & 0xff'.format(number, shift), low: 0, high: 255)
endforeach
series = '@0@.@1@@2@'.format(parts[0], parts[1] < 10 ? '0' : '', parts[1])
version = '@0@.@1@'.format(series, parts[2])

traits = []
is_known = false
foreach row : slurm_releases
  if version.version_compare('>= ' + row[0])
    traits = row[1]
    is_known = row[0].startswith(series)
  endif
endforeach

plugin_args = slurm_includes + ['-DSLURM_RELEASE="@0@"'.format(version)]
foreach trait : traits
  plugin_args += '-DSLURM_' + trait
endforeach

common = static_library(
  'common',
  'helper.c',
  'join.c',
  'node.c',
  'outcome.c',
  plugin_core_sources,
  c_args: plugin_args + ['-DJOBCELL_PROGRAM="@0@"'.format(program)],
  kwargs: settings,
)

plugins = {'spank_jobcell': ['spank.c', 'spank_options.c', 'spank_results.c', 'spank_script.c']}
if not is_known
  warning('jobcell does not know Slurm @0@, so it gets only the SPANK plugin.'.format(version))
elif 'NAMESPACE' in traits
  plugins += {'namespace_jobcell_tmpfs': ['namespace.c', 'container.c']}
else
  plugins += {'job_container_jobcell_tmpfs': ['job_container.c', 'container.c']}
endif

foreach name, sources : plugins
  shared_module(
    name,
    sources,
    name_prefix: '',
    c_args: plugin_args,
    link_with: common,
    dependencies: [compiler.find_library('dl', required: false), dependency('threads')],
    install: true,
    install_dir: get_option('libdir') / 'jobcell',
    kwargs: settings,
  )
endforeach
