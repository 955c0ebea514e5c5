jobcell.conf(5)

# NAME

jobcell.conf - the settings of jobcell

# DESCRIPTION

/etc/jobcell/jobcell.conf, and for an ordinary user then
~/.config/jobcell/jobcell.conf. Neither is needed. *jobcell config* prints the
settings in force.

The grammar is Slurm's: lines of Key=Value in any letter case, # for comments,
Include, and NodeName=gpu[01-10] in front of the keys for some nodes. A site's
job\_container.conf is a valid file. One that another user can change is refused.
A node whose file turns bad runs on with the last good settings.

# FOLDERS

*BasePath*, *AutoBasePath*
	Scratch goes in BasePath/NODE (/var/tmp/jobcell), which is made if need be.
	none turns cells off. %h and %n are the host's and the node's name.

*BaseIsMount*, *MinFree*
	Take no job while the base folder is on the root file system (no), or has
	less than this free.

*StateDir*, *DataDir*
	Records (/run/jobcell), and the history and the queue (/var/lib/jobcell).

# CELLS

*Dirs*, *PassThrough*
	The private folders, and paths in them that stay in reach, such as
	/tmp/krb5cc\_%U\*.

*DirConf*=_PATH_:_OPTION_,...
	One more private folder, with its own settings: tmpfs and its options, such
	as size=8g; base=_PATH_; or ro, noexec and other flags. It may be repeated.

*Shared*, *PrivateIPC*, *PrivatePIDs*, *EntireStepInNS*
	Whether later host mounts show in a cell (yes), whether it has its own IPC
	(yes) and PIDs (no), and whether slurmstepd is in it too (no).

*Devices*
	The device nodes that *--gpus* hands out, instead of the GPUs found.

*CgroupParent*
	An empty cgroup for all cells.

*Grace*, *KillTimeout*, *SweepInterval*
	From TERM to KILL (10s); from KILL to stuck (10s); between the sweeps that
	*run* starts (1m).

# THE QUEUE

The daemon notices changes by itself. Bare times are minutes, as in Slurm.

*DefaultTime*, *MaxTime*, *DefMemPerCPU*
	The time limit of a job that names none, the longest that a user may ask
	for, and the memory for each CPU of a job without *--mem*.

*MaxTRESPerUser*, *MaxJobsPerUser*, *MaxSubmitJobsPerUser*
	What one user's jobs may have at once, such as cpu=32,mem=256G,gres/gpu=4;
	how many may run; and how many may wait or run.

*PriorityDecayHalfLife*, *GraceTime*
	How fast past use fades (7d); the warning that a preempted job gets (30
	seconds).

*MailProg*
	Run with -s _SUBJECT_ _ADDRESS_ for *--mail-type*.

*GpuType*=_TYPE_:_DEVICES_, *GpuWatchers*
	A name for some GPUs, instead of their model; it may be repeated. More
	programs that may have a GPU open without taking it, with commas.

*UnenforcedMemory*, *UnenforcedGpus*
	Take a *--mem* or *--gpus* that cannot be enforced, and schedule by it (no).

*Features*
	Names for this machine, with commas. The queue refuses a job whose
	*--constraint* they do not meet. Without them it only warns.

# SCRATCH

*Backend*, *Scratch*, *BackgroundDelete*
	The defaults for the options of those names.

*VolumeGroup*, *ThinPool*
	Where the lvm back end makes its volumes.

*Overcommit*
	Grant caps that cannot all be honoured (no).

*StageTimeout*, *HoldLimit*, *HoldExpiry*
	How long a copy may stall (5m); how much held scratch a user may have, and
	for how long (no limit).

# HOOKS

*InitScript*, *CloneNSScript*, *CloneNSEpilog*, *Prolog*, *Epilog*
	Programs that run as root: before and after the namespaces are made, before
	they go, and in the cell before and after the job.

*CloneNSScript_Wait*, *CloneNSEpilog_Wait*, *HookTimeout*
	The deadlines of those two (10 seconds), and of the others (5m).

# ACCOUNTING

*Accounting*, *HistorySize*, *SampleInterval*
	Measure every cell's memory (no); the bound on the history (32M); how often
	the collector looks (10s).

*MetricsFile*
	Where the collector writes for Prometheus.

*InfluxUrl*, *InfluxDatabase*, *InfluxOrg*, *InfluxCredentialsFile*
	Where it sends points. With an organisation it uses the 2.x interface. The
	file has a token, or USER:PASSWORD.

*InfluxIdTag*
	Send a cell's id as a tag, and not as a field (no).

# SLURM

*MaxScratch*, *MaxShm*, *TmpAsScratch*
	The most that a user may ask for, and whether *--tmp* is a hard cap (no).

*ScratchGres*=_NAME_[:_UNIT_]
	A job's count of this GRES, times the unit (a byte), is its hard cap.

*HungStepAfter*, *EndHungSteps*
	When an idle slurmstepd is reported (5m), and whether it is ended (only if
	its job is over).

*DrainAfter*, *SlurmBinDir*
	When a stuck cell drains the node (5m), and where Slurm's commands are.

# SEE ALSO

*jobcell*(1)
