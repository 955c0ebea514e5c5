/* The parts of a cell (cell.h): one for each resource and feature, which only its own module
 * changes. All members are in the record, except those under "In this process only". Sizes are
 * bytes and durations milliseconds. */
#pragma once

#include "base/text.h"
#include "linux/process.h"

#include <stdint.h>

/* Zero is no limit. */
struct limits {
    int64_t memory;
    int64_t cpu_thousandths;
    int64_t pids;
    int64_t time;
    int64_t scratch;
    int64_t shm;
    int64_t gpus;
    int64_t read_rate; /* bytes each second */
    int64_t write_rate;
};

/* Its --cpus, rounded up; at least 1. */
int64_t limits_whole_cpus(const struct limits *limits);

/* Why a cell was ended before its job was over. */
enum cell_ending {
    ENDING_NONE,
    ENDING_CANCELLED,
    ENDING_TIMEOUT,
};

/* Who watches over the cell, and how far its end has come: cell/life.h. */
struct life {
    bool is_placeholder; /* it is a record and nothing else */
    struct process_ref keeper;
    struct process_ref warden; /* comes back at the time limit, and to a stuck cell */
    int64_t deadline;          /* a persistent cell's time limit */
    bool is_suspended;         /* cell/timing.h */
    int64_t suspended_at;      /* by clock_calendar */
    int64_t suspended_for;     /* before that */
    enum cell_ending ending;
    int64_t grace;
    int64_t kill_at; /* set once TERM has been sent */
    int64_t killed;  /* processes that were still there then */
    bool deleting;   /* what is left has been handed to the warden */
    char *problem;   /* why it is stuck */
    int64_t stuck_since;
    bool is_hung; /* it is live, but its overseer has found a step that will never end */

    /* In this process only. */
    bool we_are_subreaper; /* all our descendants are the job's */
    bool is_trial;         /* nothing will run in it */
};

/* resource/slots/slots.h */
struct slots {
    bool bound;             /* to cores of its own */
    struct strings devices; /* the node's pool, if it is to be fenced */
    struct strings others;  /* then also the GPUs that are not in the pool */
    char *gpus;             /* paths, with commas between */
    char *cores;            /* such as 0-3,8 */

    /* In this process only. */
    const char *chosen_gpus; /* by a scheduler, or NULL */
};

/* A cell has a cgroup in the version 2 hierarchy and in some version 1 hierarchies. */
enum hierarchy {
    HIERARCHY_UNIFIED,
    HIERARCHY_FREEZER,
    HIERARCHY_CPUACCT,
    HIERARCHY_MEMORY,
    HIERARCHY_CPU,
    HIERARCHY_PIDS,
    HIERARCHY_CPUSET,
    HIERARCHY_IO,
    HIERARCHY_DEVICES,
    HIERARCHY_COUNT,
};

/* resource/cgroup/cgroup.h */
struct cgroups {
    char *configured_parent;
    bool measured; /* somebody wants its usage */
    char *parents[HIERARCHY_COUNT];
    char *unit;                /* the systemd scope that is the cell's alone */
    struct process_ref anchor; /* keeps that scope alive */
    bool has_aside;            /* see ASIDE */

    /* In this process only. */
    struct strings job_patterns; /* a caller in such a cgroup is in some scheduler's job */
    bool is_in_scope;            /* its own, or a shared one */
};

/* Cgroups that somebody else made, and that end with the cell: resource/cgroup/adopted.h. */
struct adoption {
    char *cgroup;         /* relative to each hierarchy's root */
    struct strings items; /* those that existed when the cell closed, as "INODE PATH" */
    bool superseded;      /* a later run has that cgroup now */
    char *spared_daemon;  /* root's processes of this name are their maker's, and never killed */
    char *shared_prefix;  /* a parent whose name starts so goes with the last cgroup in it */
};

/* resource/scratch/scratch.h */
struct scratch {
    char *base;
    char *backend;
    char *volume_group;
    char *thin_pool;
    bool overcommit;
    bool background_delete;
    bool granted; /* its cap counts against the disk */
    int64_t project;
    bool volume_begun;
    char *why_in_memory;          /* if its user would expect a disk */
    struct process_ref tool;      /* one that is at work on the volume */
    struct process_ref straggler; /* an errand that was killed, and is blocked in the kernel */

    /* In this process only. */
    int lock;
    bool base_is_remote;
    bool we_made_it;
    int64_t shortfall; /* after BLAME_CROWD: what the base folder's disk lacks */
    char *passed_over; /* why better back ends were not chosen */
};

/* resource/namespace/namespace.h */
struct namespaces {
    struct strings dirs;         /* the private folders */
    struct strings dir_confs;    /* for those that have settings: config/dir_conf.h */
    struct strings pass_through; /* patterns, from the config */
    struct strings required;     /* paths, from --pass-through */
    struct strings sockets; /* these two are what the caller's session points to: cell/reach.h */
    struct strings credentials;
    char *work_dir; /* set if it is under a private folder and must stay reachable */
    bool private_ipc;
    bool private_pids; /* asked for, and not only a way to find its processes */
    bool follows_host_mounts;
    bool pinned;               /* they must outlive the cell's processes */
    struct process_ref holder; /* stays in them where they cannot be pinned */
    bool has_user;
    int64_t pid; /* inode numbers; 0 for none */
    int64_t mount;
    int64_t ipc;
    int64_t mount_id; /* never reused, where the kernel has them */

    /* In this process only. */
    struct strings stand_ins; /* resource/namespace/stand_ins.h */
    int mount_fd;
    int ipc_fd;
    char *fallback;     /* why the cell has none */
    const char *script; /* the text of a file that the job gets, or NULL */
};

/* In the order in which they run. */
enum hook_kind {
    HOOK_INIT,
    HOOK_CLONE,
    HOOK_PROLOG,
    HOOK_USER_PROLOG,
    HOOK_USER_EPILOG,
    HOOK_EPILOG,
    HOOK_CLONE_EPILOG,
    HOOK_COUNT,
};

struct hook {
    char *command; /* NULL for none */
    int64_t timeout;
    bool due; /* for one that undoes another: that one has begun, and this one has not finished */
};

/* cell/hooks.h */
struct hooks {
    struct hook of[HOOK_COUNT];
    struct strings environment; /* the caller's, if the user has a hook */
};

enum stage_out {
    STAGE_OUT_NONE, /* also when it has succeeded */
    STAGE_OUT_DUE,
    STAGE_OUT_FAILED,
};

/* cell/results/staging.h */
struct staging {
    struct strings ins; /* sources and destinations, alternating */
    struct strings outs;
    struct strings values; /* for the patterns in those: base/pattern.h */
    int64_t submitted;     /* clock_calendar; the same for all the cells of one submission */
    bool has_other_tasks;
    int64_t timeout;
    bool is_in; /* for a cell that stages in late: that has been done */
    enum stage_out out;
    bool lacks_only_sources; /* the last try failed for no other reason */
    bool has_failed;         /* once, although the files may have been let go since */
    char *problem;           /* of a copy that has failed */
    char *job_output;        /* where to tell the user, if nobody is there to hear it */
    /* In a job of several nodes: the numbers of those whose source was here. */
    struct strings found;
};

/* Scratch that is kept for its user: cell/results/hold.h. */
struct hold {
    bool on_failure;  /* --keep-on-failure */
    bool armed;       /* the same, from the job's start until it has succeeded */
    bool step_failed; /* or the job itself */
    int64_t limit;
    int64_t expiry;
    int64_t since;      /* clock_calendar; set once the scratch is to be kept */
    int64_t since_boot; /* the same moment by clock_now, or 0 after a reboot */
    int64_t bytes;
    bool is_over;      /* it was held, and its files have been let go */
    bool lacks_memory; /* what the cell had in memory was lost before it could be kept */
    bool untold;       /* a persistent cell, held while its user was not there to hear of it */
};

/* What the history keeps of a cell: cell/accounting/account.h. Times are clock_calendar. */
struct account {
    char *data_dir;
    int64_t history_size;
    bool summary;
    int64_t sample_interval;
    struct process_ref sampler;

    int64_t started;      /* the job, after its prologs */
    int64_t preparation;  /* the CPU time of those and of the stage-in, in microseconds */
    struct strings steps; /* see cell/accounting/ledger.h */
    int64_t ended;
    char *outcome;
    char *exit_code; /* NULL if nobody saw one */
    char *usage;     /* see usage.h */
    int64_t deleted; /* files and folders in the scratch */
    int64_t released;
};

/* The record as this process has it open: record.h. None of it is stored. */
struct record_file {
    int fd;
    int64_t bytes_read;
    bool reboot_is_unnoted;
};
