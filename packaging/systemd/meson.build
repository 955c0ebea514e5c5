units = 'lib/systemd/system'

foreach name : ['jobcell-sweep.service', 'jobcell-boot.service', 'jobcell-queue.service']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: {'bindir': get_option('prefix') / get_option('bindir')},
    install_dir: units,
  )
endforeach
install_data('jobcell-sweep.timer', install_dir: units)
