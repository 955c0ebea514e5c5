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

common = static_library(
  'common',
  'helper.c',
  'node.c',
  plugin_core_sources,
  c_args: slurm_includes + ['-DJOBCELL_PROGRAM="@0@"'.format(program)],
  kwargs: settings,
)

plugins = {'spank_jobcell': ['spank.c', 'spank_options.c', 'spank_results.c']}
release = compiler.get_define(
  'SLURM_VERSION_NUMBER',
  prefix: '#include <slurm/slurm_version.h>',
  args: check_args,
)
if release.startswith('0x1605') # 22.05
  plugins += {'job_container_jobcell_tmpfs': ['job_container.c']}
elif slurm_source != ''
  plugins += {'namespace_jobcell_tmpfs': ['namespace.c']}
else
  warning('This Slurm gets only the SPANK plugin; for 26.05, set slurm_source to get both.')
endif

foreach name, sources : plugins
  shared_module(
    name,
    sources,
    name_prefix: '',
    c_args: slurm_includes,
    link_with: common,
    dependencies: compiler.find_library('dl', required: false),
    install: true,
    install_dir: get_option('libdir') / 'jobcell',
    kwargs: settings,
  )
endforeach
