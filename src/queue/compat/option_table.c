#include "queue/compat/option_table.h"

#include <string.h>

#define ALL (SBATCH | SRUN | SALLOC)
#define PICKS_NODES "warns if it names what is not here"
#define USE_CONTAINER "run Apptainer or enroot in the job"
#define USE_STAGING "use --stage-in, --stage-out and --scratch"
#define USE_CPUS "ask for the CPUs that the job needs with --cpus-per-task"
#define ONE_PART "submit each part as a job of its own"

/* clang-format off */
const struct job_option option_table[] = {
    {"accel-bind", 0, "OPTIONS", SRUN, REFUSED, NULL, "use --gpu-bind"},
    {"account", 'A', "NAME", ALL, LABEL, "*ACCOUNT"},
    {"acctg-freq", 0, "INTERVALS", ALL, LABEL, "*ACCTG_FREQ"},
    {"array", 'a', "INDEXES", SBATCH, HONOURED, "SBATCH_ARRAY_INX"},
    {"autocomplete", 0, "WORD", ALL, REFUSED, NULL, "see --help"},
    {"batch", 0, "FEATURES", SBATCH, HONOURED, "SBATCH_BATCH", "as --constraint"},
    {"bb", 0, "SPEC", ALL, REFUSED, "*BURST_BUFFER", USE_STAGING},
    {"bbf", 0, "FILE", ALL, REFUSED, NULL, USE_STAGING},
    {"bcast", 0, "[PATH]", SRUN, REFUSED, "SLURM_BCAST", "copy the program with sbcast"},
    {"bcast-exclude", 0, "PATHS", SRUN, LABEL, "SLURM_BCAST_EXCLUDE"},
    {"begin", 'b', "DATE", ALL, HONOURED},
    {"bell", 0, NULL, SALLOC, LABEL, "SALLOC_BELL"},
    {"chdir", 'D', "FOLDER", ALL, HONOURED, "SLURM_REMOTE_CWD SLURM_WORKING_DIR"},
    {"cluster", 0, "NAMES", ALL, LABEL, .alias_of = "clusters"},
    {"cluster-constraint", 0, "FEATURES", ALL, LABEL, "*CLUSTER_CONSTRAINT"},
    {"clusters", 'M', "NAMES", ALL, LABEL, "SBATCH_CLUSTERS SALLOC_CLUSTERS +SLURM_CLUSTERS",
     PICKS_NODES},
    {"comment", 0, "TEXT", ALL, LABEL},
    {"compress", 0, "[TYPE]", SRUN, LABEL, "SLURM_COMPRESS"},
    {"constraint", 'C', "FEATURES", ALL, HONOURED, "*CONSTRAINT",
     "only warns if the config has no Features"},
    {"container", 0, "BUNDLE", ALL, REFUSED, "SBATCH_CONTAINER SRUN_CONTAINER SALLOC_CONTAINER",
     USE_CONTAINER},
    {"container-id", 0, "ID", ALL, REFUSED,
     "SBATCH_CONTAINER_ID SRUN_CONTAINER_ID SALLOC_CONTAINER_ID", USE_CONTAINER},
    {"context", 0, "CONTEXT", ALL, REFUSED, NULL, "use runcon in the job"},
    {"contiguous", 0, NULL, ALL, LABEL},
    {"core-spec", 'S', "N", ALL, REFUSED, "*CORE_SPEC", USE_CPUS},
    {"cores-per-socket", 0, "N", ALL, HONOURED, "SLURM_NCORES_PER_SOCKET",
     "warns if the machine has fewer"},
    {"cpu-bind", 0, "TYPE", SRUN, HONOURED, "SLURM_CPU_BIND"},
    {"cpu_bind", 0, "TYPE", SRUN, HONOURED, .alias_of = "cpu-bind"},
    {"cpu-freq", 0, "FREQUENCY", ALL, REFUSED, "*CPU_FREQ_REQ",
     "the administrator sets it with cpupower"},
    {"cpus-per-gpu", 0, "N", ALL, HONOURED, "*CPUS_PER_GPU"},
    {"cpus-per-task", 'c', "N", ALL, HONOURED, "SLURM_CPUS_PER_TASK SRUN_CPUS_PER_TASK"},
    {"deadline", 0, "DATE", ALL, REFUSED, NULL, "use --time, and scancel a job that is too late"},
    {"debugger-test", 0, NULL, SRUN, REFUSED, NULL, "attach a debugger with srun --jobid --pty"},
    {"delay-boot", 0, "MINUTES", ALL, LABEL, "*DELAY_BOOT"},
    {"dependency", 'd', "JOBS", ALL, HONOURED, "SLURM_DEPENDENCY"},
    {"disable-status", 'X', NULL, SRUN, HONOURED, "SLURM_DISABLE_STATUS"},
    {"distribution", 'm', "METHOD", ALL, LABEL, "SBATCH_DISTRIBUTION SLURM_DISTRIBUTION"},
    {"epilog", 0, "PROGRAM", SRUN, HONOURED, "SLURM_EPILOG"},
    {"error", 'e', "PATTERN", SBATCH | SRUN, HONOURED, "SBATCH_ERROR SLURM_STDERRMODE SRUN_ERROR"},
    {"exact", 0, NULL, SRUN, HONOURED, "SLURM_EXACT"},
    {"exclude", 'x', "NODES", ALL, LABEL, NULL, "warns if it names this machine"},
    {"exclusive", 0, "[user|mcs|topo]", ALL, HONOURED, "*EXCLUSIVE"},
    {"export", 0, "VARIABLES", SBATCH | SRUN, HONOURED,
     "SBATCH_EXPORT SLURM_EXPORT_ENV SRUN_EXPORT_ENV"},
    {"export-file", 0, "FILE", SBATCH, HONOURED},
    {"external-launcher", 0, "[VALUE]", SRUN, HONOURED, "SLURM_EXTERNAL_LAUNCHER",
     .alias_of = "overlap"},
    {"extra", 0, "TEXT", ALL, LABEL},
    {"extra-node-info", 'B', "SOCKETS[:CORES[:THREADS]]", ALL, HONOURED},
    {"get-user-env", 0, "[MODE]", SBATCH, HONOURED, "SBATCH_GET_USER_ENV"},
    {"get-user-env", 0, "[MODE]", SALLOC, REFUSED, NULL, "give it the command bash -l"},
    {"gid", 0, "GROUP", ALL, HONOURED, NULL, "one of your own, unless you are root"},
    {"gpu-bind", 0, "TYPE", ALL, HONOURED, "*GPU_BIND"},
    {"gpu-freq", 0, "FREQUENCY", ALL, REFUSED, "*GPU_FREQ",
     "the administrator sets it with nvidia-smi"},
    {"gpus", 'G', "[TYPE:]N", ALL, HONOURED, "*GPUS"},
    {"gpus-per-node", 0, "[TYPE:]N", ALL, HONOURED, "*GPUS_PER_NODE"},
    {"gpus-per-socket", 0, "[TYPE:]N", ALL, HONOURED, "*GPUS_PER_SOCKET"},
    {"gpus-per-task", 0, "[TYPE:]N", ALL, HONOURED, "*GPUS_PER_TASK"},
    {"gres", 0, "gpu[:TYPE][:N]", ALL, HONOURED, "*GRES"},
    {"gres-flags", 0, "FLAGS", ALL, HONOURED, "*GRES_FLAGS", "every core may use every GPU"},
    {"help", 'h', NULL, ALL, HONOURED},
    {"het-group", 0, "GROUPS", SRUN, REFUSED, NULL, ONE_PART},
    {"hint", 0, "HINT", ALL, HONOURED, "+SLURM_HINT SBATCH_HINT SALLOC_HINT"},
    {"hold", 'H', NULL, ALL, HONOURED},
    {"ignore-pbs", 0, NULL, SBATCH, HONOURED, NULL, "or else #PBS and #BSUB lines are read"},
    {"immediate", 'I', "[SECONDS]", SRUN | SALLOC, HONOURED, "SLURM_IMMEDIATE SALLOC_IMMEDIATE"},
    {"input", 'i', "PATTERN", SBATCH | SRUN, HONOURED, "SBATCH_INPUT SLURM_STDINMODE SRUN_INPUT"},
    {"interactive", 0, NULL, SRUN, HONOURED, .alias_of = "overlap"},
    {"job-name", 'J', "NAME", ALL, HONOURED, "SBATCH_JOB_NAME SLURM_JOB_NAME"},
    {"jobid", 0, "ID", SRUN, HONOURED, "SLURM_JOB_ID"},
    {"kill-command", 'K', "[SIGNAL]", SALLOC, HONOURED, "SALLOC_KILL_CMD"},
    {"kill-on-bad-exit", 'K', "[0|1]", SRUN, HONOURED, "SLURM_KILL_BAD_EXIT"},
    {"kill-on-invalid-dep", 0, "yes|no", SBATCH, HONOURED},
    {"label", 'l', NULL, SRUN, HONOURED, "SLURM_LABELIO"},
    {"licenses", 'L', "LICENSES", ALL, REFUSED, NULL,
     "take turns with --dependency=singleton or an array's %N"},
    {"mail-type", 0, "EVENTS", ALL, HONOURED, NULL, "if the config has a MailProg"},
    {"mail-user", 0, "ADDRESS", ALL, HONOURED},
    {"mcs-label", 0, "LABEL", ALL, LABEL},
    {"mem", 0, "SIZE", ALL, HONOURED, "*MEM_PER_NODE"},
    {"mem-bind", 0, "TYPE", ALL, LABEL, "*MEM_BIND",
     "refused where it would choose among NUMA nodes"},
    {"mem-per-cpu", 0, "SIZE", ALL, HONOURED, "*MEM_PER_CPU"},
    {"mem-per-gpu", 0, "SIZE", ALL, HONOURED, "*MEM_PER_GPU"},
    {"mincpus", 0, "N", ALL, HONOURED},
    {"mpi", 0, "TYPE", SRUN, HONOURED, "SLURM_MPI_TYPE"},
    {"msg-timeout", 0, "SECONDS", SRUN, LABEL},
    {"multi-prog", 0, NULL, SRUN, HONOURED, "SLURM_SRUN_MULTI"},
    {"network", 0, "TYPE", ALL, LABEL, "*NETWORK"},
    {"nice", 0, "[N]", ALL, HONOURED},
    {"no-allocate", 'Z', NULL, SRUN, REFUSED, NULL, "use jobcell run"},
    {"no-bell", 0, NULL, SALLOC, LABEL, "SALLOC_NO_BELL"},
    {"no-kill", 'k', "[off]", ALL, LABEL, "*NO_KILL"},
    {"no-requeue", 0, NULL, SBATCH, HONOURED, "SBATCH_NO_REQUEUE"},
    {"no-shell", 0, NULL, SALLOC, HONOURED},
    {"nodefile", 'F', "FILE", ALL, LABEL, NULL, PICKS_NODES},
    {"nodelist", 'w', "NODES", ALL, LABEL, NULL, PICKS_NODES},
    {"nodes", 'N', "1[-MOST]", ALL, HONOURED, "SLURM_JOB_NUM_NODES"},
    {"ntasks", 'n', "N", ALL, HONOURED, "SLURM_NPROCS SLURM_NTASKS"},
    {"ntasks-per-core", 0, "N", ALL, HONOURED, "SLURM_NTASKS_PER_CORE"},
    {"ntasks-per-gpu", 0, "N", ALL, HONOURED, "SLURM_NTASKS_PER_GPU"},
    {"ntasks-per-node", 0, "N", ALL, HONOURED, "SLURM_NTASKS_PER_NODE"},
    {"ntasks-per-socket", 0, "N", ALL, HONOURED, NULL, "warns if the machine has too few sockets"},
    {"ntasks-per-tres", 0, "N", ALL, HONOURED, "SLURM_NTASKS_PER_TRES",
     .alias_of = "ntasks-per-gpu"},
    {"oom-kill-step", 0, "[0]", ALL, HONOURED, "SLURM_OOM_KILL_STEP",
     "for 1, use srun --kill-on-bad-exit"},
    {"open-mode", 0, "append|truncate", SBATCH | SRUN, HONOURED,
     "SBATCH_OPEN_MODE SLURM_OPEN_MODE"},
    {"output", 'o', "PATTERN", SBATCH | SRUN, HONOURED,
     "SBATCH_OUTPUT SLURM_STDOUTMODE SRUN_OUTPUT"},
    {"overcommit", 'O', NULL, ALL, HONOURED, "*OVERCOMMIT"},
    {"overlap", 0, "[force]", SRUN, HONOURED, "SLURM_OVERLAP"},
    {"oversubscribe", 's', NULL, ALL, LABEL, NULL, "jobs never share CPUs"},
    {"pack-group", 0, "GROUPS", SRUN, REFUSED, NULL, ONE_PART},
    {"parsable", 0, NULL, SBATCH, HONOURED},
    {"partition", 'p', "NAME", ALL, LABEL, "*PARTITION"},
    {"power", 0, "FLAGS", ALL, REFUSED, NULL, "leave it out, as Slurm 24.05 dropped it"},
    {"prefer", 0, "FEATURES", ALL, LABEL},
    {"preserve-env", 'E', NULL, SRUN, HONOURED},
    {"priority", 0, "N", ALL, REFUSED, NULL, "order jobs with --nice, or with scontrol top"},
    {"profile", 0, "TYPES", ALL, LABEL, "*PROFILE"},
    {"prolog", 0, "PROGRAM", SRUN, HONOURED, "SLURM_PROLOG"},
    {"propagate", 0, "[LIMITS]", SBATCH | SRUN, HONOURED},
    {"pty", 0, "[FD]", SRUN, HONOURED},
    {"qos", 'q', "NAME", ALL, HONOURED, "*QOS",
     "preemptible makes it that; any other is a label"},
    {"quiet", 'Q', NULL, ALL, HONOURED},
    {"quit-on-interrupt", 0, NULL, SRUN, HONOURED},
    {"reboot", 0, NULL, ALL, REFUSED, NULL, "each job starts in a clean cell, so leave it out"},
    {"relative", 'r', "0", SRUN, HONOURED},
    {"requeue", 0, NULL, SBATCH, HONOURED, "SBATCH_REQUEUE"},
    {"reservation", 0, "NAME", ALL, LABEL, "*RESERVATION", PICKS_NODES},
    {"resv-ports", 0, "[N]", ALL, REFUSED, "SLURM_RESV_PORTS", "let the program bind to port 0"},
    {"scratch", 0, "SIZE", ALL, HONOURED, NULL, "jobcell's own"},
    {"segment", 0, "N", ALL, LABEL},
    {"send-libs", 0, "[yes|no]", SRUN, LABEL, "SLURM_SEND_LIBS"},
    {"shm", 0, "SIZE", ALL, HONOURED, NULL, "jobcell's own"},
    {"signal", 0, "[B:]SIGNAL[@SECONDS]", ALL, HONOURED, "*SIGNAL"},
    {"slurmd-debug", 0, "LEVEL", SRUN, LABEL, "SLURMD_DEBUG"},
    {"sockets-per-node", 0, "N", ALL, HONOURED, "SLURM_NSOCKETS_PER_NODE",
     "warns if the machine has fewer"},
    {"spread-job", 0, NULL, ALL, LABEL, "*SPREAD_JOB"},
    {"stage-in", 0, "FROM[:TO]", ALL, HONOURED, NULL, "jobcell's own"},
    {"stage-out", 0, "FROM[:TO]", ALL, HONOURED, NULL, "jobcell's own"},
    {"stepmgr", 0, NULL, ALL, LABEL},
    {"switches", 0, "N[@TIME]", ALL, LABEL, "*REQ_SWITCH"},
    {"task-epilog", 0, "PROGRAM", SRUN, HONOURED, "SLURM_TASK_EPILOG"},
    {"task-prolog", 0, "PROGRAM", SRUN, HONOURED, "SLURM_TASK_PROLOG"},
    {"tasks-per-node", 0, "N", ALL, HONOURED, .alias_of = "ntasks-per-node"},
    {"test-only", 0, NULL, SBATCH | SRUN, HONOURED},
    {"thread-spec", 0, "N", ALL, REFUSED, "*THREAD_SPEC", USE_CPUS},
    {"threads", 'T', "N", SRUN, LABEL, "SLURM_THREADS"},
    {"threads-per-core", 0, "N", ALL, HONOURED, "*THREADS_PER_CORE"},
    {"time", 't', "TIME", ALL, HONOURED, "*TIMELIMIT"},
    {"time-min", 0, "TIME", ALL, LABEL, NULL, "a job always gets its whole --time"},
    {"tmp", 0, "SIZE", ALL, HONOURED},
    {"treewidth", 0, "N", SRUN, LABEL},
    {"tres-bind", 0, "gres/gpu:TYPE", ALL, HONOURED, "*TRES_BIND"},
    {"tres-per-task", 0, "cpu=N,gres/gpu=N", ALL, HONOURED, "*TRES_PER_TASK"},
    {"uid", 0, "USER", ALL, HONOURED, NULL, "for root"},
    {"unbuffered", 'u', NULL, SRUN, HONOURED, "SLURM_UNBUFFEREDIO"},
    {"usage", 0, NULL, ALL, HONOURED, .alias_of = "help"},
    {"use-min-nodes", 0, NULL, ALL, LABEL, "*USE_MIN_NODES"},
    {"verbose", 'v', NULL, ALL, HONOURED, "SBATCH_DEBUG SLURM_DEBUG SALLOC_DEBUG"},
    {"version", 'V', NULL, ALL, HONOURED},
    {"wait", 'W', NULL, SBATCH, HONOURED, "SBATCH_WAIT"},
    {"wait", 'W', "SECONDS", SRUN, HONOURED, "SLURM_WAIT"},
    {"wait-all-nodes", 0, "0|1", SBATCH | SALLOC, LABEL, "*WAIT_ALL_NODES"},
    {"wckey", 0, "KEY", ALL, LABEL, "*WCKEY"},
    {"whole", 0, NULL, SRUN, HONOURED},
    {"wrap", 0, "COMMAND", SBATCH, HONOURED},
    {"x11", 0, "[WHICH]", SRUN | SALLOC, REFUSED, NULL,
     "a job keeps your DISPLAY, so leave it out and connect with ssh -X"},
    {0},
};
/* clang-format on */

bool option_value_is_optional(const struct job_option *option)
{
    return option->value && *option->value == '[' && strchr(option->value, ']')[1] == '\0';
}

static enum submitter reader_of(const char *variable)
{
    if (text_after(variable, "SBATCH_"))
        return SBATCH;
    return text_after(variable, "SALLOC_") ? SALLOC : SRUN;
}

struct strings option_variables(const struct job_option *option, enum submitter submitter)
{
    static const char *const prefixes[] = {
        [SBATCH] = "SBATCH", [SRUN] = "SLURM", [SALLOC] = "SALLOC"};
    AUTO_STRINGS struct strings all =
        strings_split(option->variables ? option->variables : "", " ");
    struct strings names = {0};

    STRINGS_EACH (name, &all) {
        if (*name == '*')
            strings_add(&names, text_format("%s_%s", prefixes[submitter], name + 1));
        else if (*name == '+')
            strings_add(&names, text_copy(name + 1));
        else if (reader_of(name) == submitter)
            strings_add(&names, text_copy(name));
    }
    return names;
}
