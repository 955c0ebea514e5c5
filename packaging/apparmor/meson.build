# Not in /etc/apparmor.d, where an AppArmor before version 4 would fail on it.
configure_file(
  input: 'jobcell.in',
  output: 'jobcell',
  configuration: {'bindir': get_option('prefix') / get_option('bindir')},
  install_dir: get_option('datadir') / 'jobcell/apparmor',
)
