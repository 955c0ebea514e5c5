subdir('apparmor')
subdir('systemd')

share = get_option('datadir')
manual = share / 'doc/jobcell'

install_data(
  'completion/jobcell.bash',
  rename: 'jobcell',
  install_dir: share / 'bash-completion/completions',
)
install_data('completion/_jobcell', install_dir: share / 'zsh/site-functions')
install_data(
  'jobcell.conf',
  'grafana/jobcell-fleet.json',
  'prometheus/jobcell.rules.yml',
  install_dir: manual / 'examples',
)
install_data('tmpfiles/jobcell.conf', install_dir: 'lib/tmpfiles.d')
install_data('../README.md', install_dir: manual)
install_subdir('../docs', install_dir: manual)
