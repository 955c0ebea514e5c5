# These stand outside jobcell and act on it, so they share none of its code or its sanitizers.
plain = ['b_sanitize=none']

foreach name : ['old-kernel', 'fork-storm']
  executable(name, name + '.c', override_options: plain)
endforeach

mpi = dependency('ompi-c', required: false, include_type: 'system')
if mpi.found()
  executable('mpi-ring', 'mpi-ring.c', dependencies: mpi, override_options: plain)
endif

pmi2 = compiler.find_library('pmi2', has_headers: 'slurm/pmi2.h', required: false)
if pmi2.found()
  executable('pmi2-ring', 'pmi2-ring.c', dependencies: pmi2, override_options: plain)
endif

# It sets registers by name.
if host_machine.cpu_family() == 'x86_64'
  executable('crash-at', 'crash-at.c', override_options: plain)
endif

shared_library('nvidia-ml', 'nvml-stand-in.c', soversion: 1, override_options: plain)
