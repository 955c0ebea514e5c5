# Slurm's commands are links to the queue's program. They are installed apart from real Slurm's.
names = ['sbatch', 'srun', 'salloc', 'sbcast', 'squeue', 'sacct', 'scancel', 'sinfo', 'scontrol', 'sacctmgr']
names += ['sstat', 'seff']

foreach name : names
  custom_target(
    name,
    output: name,
    command: ['ln', '-sfn', '../jobcell-queue', '@OUTPUT@'],
    depends: queue_program,
    build_by_default: true,
  )
endforeach

meson.add_install_script(
  'sh',
  '-ec',
  'mkdir -p "$DESTDIR$1"; cd "$DESTDIR$1"; to=$2; shift 2; for name; do ln -sf "$to" $name; done',
  'sh',
  get_option('prefix') / get_option('libexecdir') / 'jobcell/slurm-compat',
  get_option('prefix') / get_option('bindir') / 'jobcell-queue',
  names,
)
