# How Slurm's releases differ, as far as jobcell cares. A row holds from its version until the next
# row's. A release that is not here gets only the SPANK plugin.
#
# A trait becomes the macro SLURM_TRAIT in the plugins, and `doctor` gets the whole table.
#   NAMESPACE          the plugin's type is namespace, and not job_container
#   CREATE_HAS_USER    stepd_create is given the user, and not slurmstepd's private record
#   SLURMD_ENDS_JOB    slurmd calls the plugin after the job's last step
#   JOINS_STEPD        join takes a step's id, and slurmd calls it before it starts a slurmstepd
#   SLUID              squeue shows a job's SLUID
#   NAMES_NODE         %N in an output's name is the node's name, and not its host's
#   COMPLETE_TAKES_ID  slurm_complete_job takes a step's id
#   LOAD_TAKES_ID      so does slurm_load_job
slurm_releases = [
  ['22.05.0', ['CREATE_HAS_USER', 'SLURMD_ENDS_JOB']],
  ['23.02.0', ['SLURMD_ENDS_JOB']],
  ['23.11.0', ['SLURMD_ENDS_JOB']],
  ['24.05.0', []],
  ['24.11.0', []],
  ['24.11.1', ['JOINS_STEPD']],
  ['25.05.0', ['JOINS_STEPD']],
  ['25.11.0', ['NAMESPACE', 'JOINS_STEPD', 'SLUID', 'NAMES_NODE', 'COMPLETE_TAKES_ID']],
  [
    '26.05.0',
    ['NAMESPACE', 'JOINS_STEPD', 'SLUID', 'NAMES_NODE', 'COMPLETE_TAKES_ID', 'LOAD_TAKES_ID'],
  ],
]

rows = []
foreach row : slurm_releases
  rows += '{"@0@", "@1@"}'.format(row[0], ' '.join(row[1]))
endforeach
configure_file(
  output: 'rows.h',
  configuration: {
    'RELEASE_ROWS': ', '.join(rows),
    'PLUGIN_FOLDER': '"@0@"'.format(get_option('prefix') / get_option('libdir') / 'jobcell'),
  },
)
