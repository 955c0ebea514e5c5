queue_sources += files(
  'allocation.c',
  'flags.c',
  'sbatch.c',
  'srun.c',
)
