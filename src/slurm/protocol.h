/* How the plugins talk to `jobcell slurm JOB VERB`. A running slurmd may be older than the program,
 * so a message never changes its meaning.
 *
 * Standard error takes lines for Slurm's log. Standard output is a SOCK_SEQPACKET socket that takes
 * messages of one byte. If it ends without a verdict, the call has failed. */
#pragma once

enum message {
    MESSAGE_PULSE = '.', /* about once a second, while the work goes on */
    /* The verdicts. After `join` and `task` they carry the mount namespace, and then the IPC
     * namespace if there is one; or nothing, on a node that has cells turned off. */
    MESSAGE_DONE = 'y',
    MESSAGE_DONE_CONFINED = 'q', /* the process must be bound to its project quota */
};

/* The user's options, as lines of NAME=VALUE. Slurm gives it to the prolog with SPANK_ in front. */
#define OPTIONS_VARIABLE "JOBCELL_OPTIONS"
