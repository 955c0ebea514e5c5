pages = ['jobcell.1', 'jobcell-metrics.1', 'jobcell.conf.5']
pages += has_queue ? ['jobcell-queue.1'] : []
pages += has_queue and pmix.found() ? ['jobcell-pmix.1'] : []
pages += yaml.found() ? ['jobcell-yaml.1'] : []

foreach page : pages
  custom_target(
    page,
    input: page + '.scd',
    output: page,
    command: ['sh', '-c', '"$0" <"$1"', scdoc, '@INPUT@'],
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man' + page.split('.')[-1],
  )
endforeach
