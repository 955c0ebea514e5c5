# These stand outside jobcell and act on it, so they share none of its code or its sanitizers.
plain = ['b_sanitize=none']

foreach name : ['close-devices', 'fork-storm', 'old-kernel']
  executable(name, name + '.c', override_options: plain)
endforeach

mpi = dependency('ompi-c', required: false, include_type: 'system')
if mpi.found()
  executable('mpi-ring', 'mpi-ring.c', dependencies: mpi, override_options: plain)
endif

mpich = dependency('mpich', required: false, include_type: 'system')
if mpich.found()
  executable('mpich-ring', 'mpi-ring.c', dependencies: mpich, override_options: plain)
endif

if compiler.has_header('slurm/pmi2.h', args: afresh)
  executable('pmi2-ring', 'pmi2-ring.c', link_args: '-lpmi2', override_options: plain)
endif

# It sets registers by name.
if host_machine.cpu_family() == 'x86_64'
  executable('crash-at', 'crash-at.c', override_options: plain)
endif

shared_library('nvidia-ml', 'nvml-stand-in.c', soversion: 1, override_options: plain)

if is_variable('plugin_args')
  shared_module(
    'spank-thread',
    'spank-thread.c',
    name_prefix: '',
    c_args: plugin_args,
    dependencies: threads,
    override_options: ['b_sanitize=none'],
  )
endif
