fuzzers = {'config': core, 'hostlist': core, 'units': core, 'record': metrics}
if has_queue
  fuzzers += {'sbatch': queue, 'protocol': queue}
endif

foreach name, library : fuzzers
  executable(name, name + '.c', 'fuzz.c', dependencies: library, link_args: '-fsanitize=fuzzer')
endforeach
