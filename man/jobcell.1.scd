jobcell(1)

# NAME

jobcell - run a job in a cell, and get everything back when it ends

# SYNOPSIS

*jobcell run* [_cell options_] [*--id* _ID_] [*--report* _FILE_] [--] _COMMAND_...

*jobcell* _command_ [_options_]

# DESCRIPTION

A cell has a private /tmp, /dev/shm and IPC, its own cgroups, limits and scratch
space. When its job ends, however it ends, its processes, files, mounts and
cgroups go. If jobcell itself is killed, *jobcell sweep* finishes the work.

Every command takes *--help*, and *--verbose* to trace a cell's life.
*jobcell --version* prints the version.

# COMMANDS

*run* [_cell options_] [*--id* _ID_] [*--report* _FILE_] _COMMAND_...
	Run a command in a new cell, and return when the cell is gone. The report
	has the outcome and the usage, as JSON.

*create* _ID_ [_cell options_]
	Make a cell that lives until it is destroyed or its time is up.

*exec* _ID_ [*--report* _FILE_] _COMMAND_...
	Run a step in a live cell, as the cell's user.

*stage* _ID_ _SOURCE_ _DEST_
	Copy a file or tree into a live cell. A source of - is standard input.

*destroy* _ID_
	End a cell, or delete a held one. It succeeds if there is none.

*held* [*--json*] [*--nodes* _LIST_], *fetch* _ID_ _DEST_
	List the scratch that is kept for you, here, in the machine's queue or on a
	Slurm cluster's nodes, and copy it into a folder.

*scratch* [*--json*]
	Inside a job: show how much of its scratch is used.

*list* [*--json*], *show* _ID_ [*--json*]
	Describe cells, and what holds one that is stuck.

*sweep* [*--dry-run*] [*--slurm*]
	Finish every dead or stuck cell, and take the node out of service or put it
	back. *--slurm* looks for Slurm's settings.

*check*
	Change nothing, and exit 1 with a list if a cell is dead, stuck or hung,
	the config is bad, or the node can take no job.

*doctor* [*--json*] [*--only* _CHECK_]... [*--slurm* [*--fix*|*--count*]]
	Say what this node can enforce, or *--only* whether it has one thing, such as mem. With *--slurm*, list what Slurm has leaked,
	and say if the node is ready to switch; with *--fix*, remove the leaks,
	and with *--count* only count them.

*config* [*--check*] [*--node* _NAME_] [*--slurm*] [*--json*]
	Print the settings in force. With *--check*, exit 0 only if a job could
	start with them, and name each that is wrong.

The other commands are in *jobcell-queue*(1) and *jobcell-metrics*(1).

# CELL OPTIONS

A limit that cannot be enforced is refused. _SIZE_ is such as 512M or 1.5G, in
powers of 1024, and _DURATION_ such as 90s, 1h30m or HH:MM:SS.

*--user* _NAME_
	Run as this user. Only for root.

*--mem* _SIZE_, *--cpus* _N_, *--pids* _N_
	Limit memory with swap, CPU time, and processes with threads.

*--gpus* _N_
	Take free GPUs, and close the others to the job.

*--bind*
	Give the job whole cores that no other bound cell has.

*--io-read* _SIZE_, *--io-write* _SIZE_
	Limit the bytes each second, on each disk.

*--time* _DURATION_, *--grace* _DURATION_
	The time limit, and the wait between TERM and KILL (10s).

*--scratch* _SIZE_, *--shm* _SIZE_
	Hard caps on the private folders and on /dev/shm.

*--backend* dir|tmpfs|image|quota|lvm
	Where the scratch is. By default, the best that can enforce the cap.

*--dirs* _LIST_
	The private folders (/tmp,/dev/shm).

*--pass-through* _PATH_
	Keep this path in the host's /tmp in reach, for reading and writing. If it is
	missing, it is made: a folder if it ends in a slash, or else a file. May be
	repeated.

*--prolog* _COMMAND_, *--epilog* _COMMAND_
	Shell commands to run in the cell, first and last.

*--stage-in* _SOURCE_:_DEST_, *--stage-out* _SOURCE_:_DEST_
	Copy in first, and out last. Both may be repeated.

*--keep-on-failure*
	Hold the scratch if the job fails, until *destroy*.

*--background-delete*
	Return before the scratch is deleted.

*--name* _NAME_
	What to call the job in lists.

*--summary*, *--sample* _DURATION_
	Say at the end what the job used; record that so often, for *jobcell report*.

# EXIT STATUS

For *run* and *exec*: the command's; 128+N for signal N; 124 at the time limit;
125 for jobcell's own failure; 126 and 127 as in the shell. For the others: 0
done, 1 not done, 2 bad usage or settings.

# ENVIRONMENT

*JOBCELL_CONFIG* names the config file. *JOBCELL_STATE_DIR*, *JOBCELL_BASE_DIR*,
*JOBCELL_DATA_DIR* and *JOBCELL_NODE* override its folders and the node's name.
The job gets *JOBCELL_ID* and *TMPDIR*. In the caller's own cell, the sockets and
credentials in /tmp that the environment names stay in reach, as do make's
jobserver and the descriptors that the command line names.

# SEE ALSO

*jobcell.conf*(5), and the manual in share/doc/jobcell.
