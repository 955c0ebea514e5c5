/* Everything that is known about a cell. All but `local` is in its record, so any process that
 * reads the record can enter the cell or tear it down. */
#pragma once

#include "base/text.h"
#include "linux/process.h"
#include "linux/user.h"

#include <stdint.h>

enum cell_state {
    CELL_STARTING,
    CELL_LIVE,
    CELL_STOPPING,
    CELL_DEAD, /* never stored: it is what a missing lock means */
    CELL_STUCK,
    CELL_HELD,
};

/* Why a cell was ended before its job was over. */
enum cell_ending {
    ENDING_NONE,
    ENDING_CANCELLED,
    ENDING_TIMEOUT,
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

enum stage_out {
    STAGE_OUT_NONE, /* also when it has succeeded */
    STAGE_OUT_DUE,
    STAGE_OUT_FAILED,
};

/* Zero is no limit. Bytes and milliseconds. */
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

/* What the history keeps of a cell. Times are clock_calendar. */
struct account {
    int64_t started;     /* the job, after its prologs */
    int64_t preparation; /* the CPU time of those and of the stage-in, in microseconds */
    int64_t ended;
    char *outcome;
    char *exit_code; /* NULL if nobody saw one */
    char *usage;     /* see usage.h */
    int64_t deleted; /* files and folders in the scratch */
    int64_t released;
};

/* What ties a cell to the Slurm job that has its id. */
struct slurm_ties {
    bool is_job;
    char *run;        /* the job's restart count, if it is known */
    bool spans_nodes; /* so a result may be on another node */
    char *bin_dir;    /* these four as configured */
    int64_t hung_step_after;
    bool end_hung_steps;
    int64_t drain_after;
    bool used;                 /* a slurmstepd has come to it */
    bool loaded;               /* its first task has done the stage-in */
    char *refusal;             /* why its tasks may not start */
    bool unbuilt;              /* it is a refusal and nothing else */
    char *cgroup;              /* the job's, relative to each hierarchy's root */
    struct strings adopted;    /* see cgroup/adopted.h */
    bool superseded;           /* a later run has that cgroup now */
    struct strings idle_steps; /* see slurm/watch.c */
    bool drained;              /* the node, for this cell's sake */
};

struct cell {
    /* Who it is. */
    char *id;
    char *generation; /* tells apart cells that have had the same id */
    char *title;      /* its --name */
    char *node;
    char *machine;
    char *boot;
    char *state_dir;
    char *base;
    struct user user;
    int64_t created; /* clock_calendar */

    /* What was asked for. */
    bool queued;  /* it is a job of the queue's */
    bool lasting; /* made by `create`: it lives with no supervisor */
    struct limits limits;
    int64_t grace;
    int64_t kill_timeout;
    bool measured;          /* somebody wants its usage */
    bool bound;             /* to cores of its own */
    struct strings devices; /* the node's pool, if it is to be fenced */
    bool summary;
    int64_t sample_interval;
    char *data_dir;
    int64_t history_size;
    char *backend;
    char *volume_group;
    char *thin_pool;
    bool overcommit;
    bool background_delete;
    struct strings dirs;
    struct strings pass_through;
    char *work_dir; /* set if it is under a private folder and must stay reachable */
    bool private_ipc;
    bool follows_host_mounts;
    char *cgroup_parent;        /* as configured */
    char *start_dir;            /* the caller's working directory */
    struct strings environment; /* the caller's, if the user has a hook */
    struct hook hooks[HOOK_COUNT];
    char *slurm_conf;
    struct strings stage_ins; /* sources and destinations, alternating */
    struct strings stage_outs;
    int64_t stage_timeout;
    bool keep_on_failure;
    int64_t hold_limit;
    int64_t hold_expiry;
    bool pinned; /* its namespaces must outlive its processes */
    struct slurm_ties slurm;

    /* What it has, each noted before it is made or used. */
    char *gpus;  /* paths, with commas between */
    char *cores; /* such as 0-3,8 */
    char *cgroup_parents[HIERARCHY_COUNT];
    char *unit;                /* the systemd scope that the cgroups are in */
    struct process_ref anchor; /* keeps that scope alive */
    struct process_ref holder; /* holds the namespaces where they cannot be pinned */
    struct process_ref keeper;
    struct process_ref sampler;
    struct process_ref warden;    /* comes back at the time limit, and to a stuck cell */
    struct process_ref straggler; /* an errand that was killed, and is blocked in the kernel */
    struct process_ref tool;      /* one that is at work on the volume */
    bool granted;                 /* its cap counts against the disk */
    int64_t project;
    bool volume_begun;
    bool has_aside; /* see ASIDE in cgroup.h */
    bool user_namespace;
    int64_t pid_namespace; /* inode numbers; 0 for none */
    int64_t mount_namespace;
    int64_t ipc_namespace;
    int64_t mount_namespace_id; /* never reused, where the kernel has them */

    /* How far it has come. */
    enum cell_state state;
    enum cell_ending ending;
    int64_t kill_at; /* set once TERM has been sent */
    int64_t killed;  /* processes that were still there then */
    char *problem;   /* why it is stuck */
    int64_t stuck_since;
    int64_t deadline;     /* a lasting cell's time limit */
    bool rebooted;        /* since it was built */
    struct strings steps; /* see cell/steps/ledger.h */
    enum stage_out stage_out;
    bool keep; /* --keep-on-failure, from the job's start until it has succeeded */
    bool step_failed;
    int64_t held_since; /* clock_calendar; set once the scratch is to be kept */
    int64_t held_bytes;
    bool hold_untold; /* a created cell, held while its user was not there to hear of it */
    bool deleting;    /* what is left has been handed to the warden */

    struct account account;

    /* What only this process knows. */
    struct {
        char *name; /* ID@GENERATION, from which every resource is named */
        int record_fd;
        int64_t record_read; /* bytes */
        int scratch_lock;
        bool base_is_remote;
        bool made_scratch;
        char *passed_over;  /* why better back ends were not chosen */
        bool may_hand_over; /* somebody is waiting for us, so the warden does the deleting */
        bool yields;        /* we are that warden */
        int mount_namespace_fd;
        int ipc_namespace_fd;
        bool subreaper;  /* all our descendants are the job's */
        bool is_drained; /* by us, just now */
        bool trial;
        bool defers_history; /* we are a keeper, and write it once nobody waits for us */
        bool reboot_is_unnoted;
        bool stage_out_failed;
        bool unattended; /* we were not asked to run this cell's hooks, so they get no output of
                            ours */
        char *fallback;  /* why the cell has no namespaces */
    } local;
};

struct cell *cell_new(void) __attribute__((returns_nonnull));
/* Closes what `local` holds, and releases nothing of the cell's. */
void cell_free(struct cell **cell);
#define AUTO_CELL __attribute__((cleanup(cell_free)))

/* Its --cpus, rounded up; at least 1. */
int64_t limits_whole_cpus(const struct limits *limits);
const char *cell_state_name(enum cell_state state);
/* For a forked child that has closed all but the record: forgets what only its parent had. */
void cell_disown(struct cell *cell);
/* Whether it takes no more steps. */
bool cell_is_closed(const struct cell *cell);
/* Whether it was left to be deleted in the background, and has not got stuck since. */
bool cell_is_handed_over(const struct cell *cell);
/* Whether root built it for somebody else. */
bool cell_is_for_other_user(const struct cell *cell);

/* `name` is an id, or ID@GENERATION. */
bool cell_is_called(const struct cell *cell, const char *name);

/* Whether it has asked for its scratch to be kept if things go wrong. */
bool cell_may_be_held(const struct cell *cell);
/* PIDs, times and cgroups from before a reboot name other things now. */
void cell_forget_former_boot(struct cell *cell);
