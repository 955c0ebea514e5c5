queue_sources += files(
  'allocation.c',
  'dates.c',
  'flags.c',
  'job_options.c',
  'layout.c',
  'option_folding.c',
  'option_help.c',
  'option_table.c',
  'sbatch.c',
  'shape.c',
  'srun.c',
)
