/* How the plugins talk to `jobcell slurm JOB VERB`. A running slurmd may be older than the program,
 * so a message never changes its meaning.
 *
 * Standard error takes lines for Slurm's log. Standard output is a SOCK_SEQPACKET socket that takes
 * messages of one byte; after `join` and `task`, the verdict has the job's SLURM_TMPDIR behind it.
 * If it ends without a verdict, the call has failed. */
#pragma once

enum message {
    MESSAGE_PULSE = '.', /* about once a second, while the work goes on */
    /* The verdicts. After `join`, `task` and `stepd` they carry the namespaces to enter: mounts,
     * and then IPC and PIDs if the cell has those. They carry nothing where there is nothing to
     * enter. */
    MESSAGE_DONE = 'y',
    MESSAGE_DONE_CONFINED = 'q', /* the process must be bound to its project quota */
    /* After `deliver`: the job must not be reported as a success. */
    MESSAGE_UNDELIVERED = 'u',
    MESSAGE_UNDELIVERED_HERE =
        'h',               /* the same, but its tasks on other nodes may still be running */
    MESSAGE_REFUSED = 'r', /* after `admit`: no node would take the job's options */
};

enum {
    MOST_FDS = 3
};

/* In a plugin's file, this is followed by the version of Slurm that it was built for. */
#define BUILT_FOR_MARK "jobcell is built for Slurm "

/* What a plugin adds to the helper's environment: SlurmUser's uid, Slurm's version, and whether
 * slurmd will put each slurmstepd in the cell if it is told to. */
#define SLURM_USER_VARIABLE "JOBCELL_SLURM_USER"
#define VERSION_VARIABLE "JOBCELL_SLURM_VERSION"
#define JOINS_STEPD_VARIABLE "JOBCELL_JOINS_STEPD"

/* What Slurm gives as the array task of a job that is none. */
#define NOT_A_TASK 4294967294U
/* srun --no-allocate makes up a job id from here on: MIN_NOALLOC_JOBID, in no installed header. */
#define FIRST_UNALLOCATED_ID 0xffff0000U

enum {
    UNDELIVERED_STATUS = 125, /* the exit code that such a job gets */
    ASK_AGAIN_STATUS = 1,
};

/* The user's options, as lines of NAME=VALUE. Slurm gives it to the prolog with SPANK_ in front. */
#define OPTIONS_VARIABLE "JOBCELL_OPTIONS"
/* The same way: when the job was submitted, by clock_calendar. " srun" follows if its first step is
 * all of it. */
#define SUBMISSION_VARIABLE "JOBCELL_SUBMISSION"
/* Where SPANK's prolog is skipped or fails, these two bring the same in the job's own environment,
 * and go to the helper under these names. The first has the options of each part of a heterogeneous
 * job.
 */
#define PARTS_VARIABLE "SLURM_JOBCELL_PARTS"
#define PART_SEPARATOR "\n:\n"
#define LATE_SUBMISSION_VARIABLE "SLURM_JOBCELL_SUBMISSION"
/* In a batch job's environment: sbatch's command line has a --stage-out, perhaps for a later part.
 */
#define STAGE_OUT_SEEN_VARIABLE "SLURM_JOBCELL_STAGE_OUT_SEEN"

/* A task whose environment has this asks for something that takes root, on behalf of its own user.
 * The plugin does it before the task starts, and gives it the answer in the two other variables.
 *
 *   deliver, and the two below        the stage-out; the status is the task's exit code
 *   list, fetch NAME, destroy NAME    held scratch; `held` passes two pipes, as the namespaces are
 *                                     passed: the data, and then "done" or an error */
#define REQUEST_VARIABLE "JOBCELL_REQUEST"
#define DATA_VARIABLE "JOBCELL_DATA_FD"
#define STATUS_VARIABLE "JOBCELL_STATUS"
#define REQUEST_DELIVER "deliver"
/* For a job that may have no stage-out, and which no fault of ours may fail. */
#define REQUEST_DELIVER_IF_ANY "deliver if-any"
/* Counts it as failed, since no node has one of its sources. */
#define REQUEST_HOLD "deliver hold"
/* With `deliver` at a step's end, the helper has this if a task has failed. */
#define FAILED_VARIABLE "JOBCELL_TASK_FAILED"
/* After a batch script, it has this if the job's other parts are to be asked too, */
#define OTHER_PARTS_VARIABLE "JOBCELL_OTHER_PARTS"
/* and this if it is not known that the script's own part has a stage-out. */
#define IF_ANY_VARIABLE "JOBCELL_IF_ANY"
/* After `deliver`, such a task's errors have a line for each stage-out: the first of these and its
 * number if the node has its source, and otherwise the second, its number and the source. */
#define FOUND_MARK "found stage-out "
#define LACKS_MARK "lacks stage-out "
