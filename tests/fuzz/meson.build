fuzzers = {'config': core, 'hostlist': core, 'units': core, 'facts': core, 'record': metrics}
fuzzers += {'ssh': core, 'shortcut': core}
if yaml.found()
  fuzzers += {'yaml': translator}
endif
if has_queue
  fuzzers += {'sbatch': queue, 'protocol': queue, 'listings': queue, 'targets': queue}
  fuzzers += {'tasks': queue}
endif

foreach name, library : fuzzers
  # Without libFuzzer they are only compiled, for the compiler's and the linter's checks.
  build_target(name, name + '.c', 'fuzz.c', dependencies: library, link_args: '-fsanitize=fuzzer',
               target_type: get_option('fuzz') ? 'executable' : 'static_library')
endforeach
