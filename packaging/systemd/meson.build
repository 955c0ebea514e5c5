units = 'lib/systemd/system'

foreach service : ['sweep', 'boot', 'collect'] + (has_queue ? ['queue'] : [])
  name = 'jobcell-@0@.service'.format(service)
  configure_file(
    input: name + '.in',
    output: name,
    configuration: {'bindir': get_option('prefix') / get_option('bindir')},
    install_dir: units,
  )
endforeach
install_data('jobcell-sweep.timer', install_dir: units)
