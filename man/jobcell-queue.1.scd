jobcell-queue(1)

# NAME

jobcell-queue - a queue for one machine, whose jobs run in cells

# SYNOPSIS

*jobcell submit* [_cell options_] [_options_] [--] _COMMAND_...

*jobcell* _command_ [_options_]

# DESCRIPTION

The unit jobcell-queue.service serves every user. Without it, an ordinary user's
first command starts a daemon of their own. Running jobs go on through a
daemon's crash, restart or upgrade.

Slurm's commands (sbatch, srun, salloc, sbcast, squeue, sacct, sstat, seff,
scancel, sinfo, scontrol and sacctmgr) are in libexec/jobcell/slurm-compat. Each
lists its options with *--help*.

# COMMANDS

*submit* [_cell options_] _COMMAND_...
	Queue a command with your environment and folder, and print its id. The
	cell options are in *jobcell*(1).

	*--array* 1-100%8: a job for each *JOBCELL_TASK*, and how many at once.++
*--after* _ID_: start when that job has succeeded.++
*--output* _FILE_: for its output and errors.++
*--attach*: give it your input and output, or a terminal, and wait for it.++
*--requeue*: run it again if the machine restarts under it.

*queue* [*--all*] [*--json*]
	List the jobs that wait or run, or all of the last 30 days.

*wait* [_ID_...]
	Exit 0 if they all succeed. With no id, wait for all of yours.

*cancel* _ID_...
	Cancel jobs: 12 is a whole array, and 12\_3 one task.

*logs* [*--follow*] _ID_
	Print a job's output.

*drain* _REASON_, *resume*
	Stop and resume the starting of jobs.

*daemon* [*--cpus* _N_] [*--mem* _SIZE_] [*--gpus* _N_] [*--scratch* _SIZE_] [*--idle-exit* _DURATION_]
	Serve the queue in the foreground. By default it hands out all that the
	machine has.

# SEE ALSO

*jobcell*(1), *jobcell.conf*(5)
