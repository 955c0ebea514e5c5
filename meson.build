project(
  'jobcell',
  'c',
  version: '0.1.0',
  meson_version: '>= 0.56',
  default_options: ['c_std=gnu17', 'warning_level=2', 'buildtype=debugoptimized'],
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
  ),
  language: 'c',
)

subdir('src')

executable('jobcell', cli_sources, dependencies: core, install: true)
if not get_option('slurm').disabled()
  subdir('plugins')
endif
subdir('packaging/systemd')

cmocka = dependency('cmocka', required: get_option('tests'))
if cmocka.found()
  subdir('tests')
endif
