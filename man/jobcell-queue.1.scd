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
*--requeue*: run it again if the machine restarts under it.++
*--gpu-type* _TYPE_: its GPUs must be of this type, such as a100.++
*--nice* _N_: let other jobs go first; 10000 is last.++
*--preemptible*: use what is idle, and be requeued when it is needed.++
*--mail-type* _EVENTS_, *--mail-user* _ADDRESS_: send mail, as at END,FAIL.

*status* [*--json*]
	Show who has each GPU, what is free, and who waits for what.

*queue* [*--all*] [*--json*]
	List the jobs that wait or run, or all of the last 30 days.

*wait* [_ID_...]
	Exit 0 if they all succeed. With no id, wait for all of yours.

*cancel* _ID_...
	Cancel jobs: 12 is a whole array, and 12\_3 one task.

*logs* [*--follow*] _ID_
	Print a job's output.

*update* _ID_... _options_
	Change a waiting job's *--time*, *--cpus*, *--mem*, *--gpus*, *--name*,
	*--nice*, *--begin* or *--throttle*; make it *--preemptible*; move it to the
	*--front*; or *--hold* and *--release* it. A running job's *--time* can
	change too: +1h adds, and unlimited is none.

*suspend* _ID_..., *resume* _ID_...
	Stop running jobs and their clocks, and let them go on.

*drain* [*--wait*] _REASON_, *resume*
	Stop and resume the starting of jobs. *--wait* returns when none runs.

*downtime* [*--begin* _DATE_ [*--duration* _DURATION_] [*--replace*] [_REASON_]] [*--wait*] [*--cancel*]
	Plan a time in which no job runs; wait until it has begun and the machine
	is empty; or call it off.

*reload*
	Have the daemon read the config now, and say if it is wrong.

*daemon* [*--cpus* _N_] [*--mem* _SIZE_] [*--gpus* _N_] [*--scratch* _SIZE_] [*--idle-exit* _DURATION_]
	Serve the queue in the foreground. By default it hands out all that the
	machine has.

# SEE ALSO

*jobcell*(1), *jobcell.conf*(5)
