/* The subcommands. Each is one file that defines one `struct command`, and one row in main.c. */
#pragma once

#include "cell/request.h"
#include "config/value.h"

enum {
    EXIT_DONE = 0,
    EXIT_NOT_DONE = 1,
    EXIT_USAGE = 2
};

/* What the command line said. Every option of every command has its member here. */
struct invocation {
    struct config config;
    struct request request;
    char *user; /* as typed */
    char *report;
    char *node;
    char *nodes;
    int64_t uid;
    int64_t stepd;
    struct strings only;
    bool slurm;
    bool fix;
    bool json;
    bool dry_run;
    bool check;
    bool count;
    bool verbose;
    bool help;

    /* Those of the commands that read usage. */
    bool csv;
    bool once;
    int64_t last;
    int64_t interval;
    char *since;
    char *until;
    bool html;

    /* The queue's. */
    char *array;
    char *output;
    struct strings after;
    int64_t idle_exit;
    bool attach;
    bool requeue;
    char *gpu_type;
    char *nice;
    bool preemptible;
    char *mail_type;
    char *mail_user;
    char *time; /* as typed, since it may have a sign */
    char *begin;
    char *throttle;
    bool front;
    bool hold;
    bool release;
    bool wait;
    bool cancel;
    bool replace;
    bool all;
    bool follow;
    struct strings operands;
    char **job; /* the words of the command to run */
};

struct command {
    const char *name;
    const char *synopsis;
    const char *summary;
    const struct setting *options[2]; /* tables, or NULL */
    size_t operands;                  /* how many it needs; the first is an id */
    bool runs_job;                    /* a command follows, and our own failures are status 125 */
    bool is_queued;                   /* that command runs later, so they are as usual */
    bool takes_job_ids;               /* for operands, and any number more */
    bool takes_node;                  /* its id may be NODE:ID */
    bool loads_config;                /* by itself */
    bool bears_bad_config;            /* it also runs with one that `is_broken` */
    bool tells_of_config;             /* of its complaints, by itself */
    /* Optional: instead of config_load_as_the_site. */
    int (*load_config)(struct config *config, const char *node);
    /* Optional: instead of either, with --slurm. */
    int (*load_slurms_config)(struct config *config, const char *node);
    int (*main)(const struct invocation *invocation);
    const char *program; /* instead: the one that has it */
};

#define OPTION(option, kind, member)                                                               \
    .name = (option), .type = (kind), .offset = offsetof(struct invocation, member)

/* dispatch.c: all of `main`, for a table that ends with NULL. */
int command_main(const struct command *const *table, int argc, char **argv);

/* The cell that the options ask for. With --user, it points to `user`, which is filled in. */
int command_request(const struct invocation *invocation, struct user *user,
                    struct request *request);

/* Logs the current error and returns `status`. */
int command_fail(int status);
/* The exit status for a count of things that are left undone, or for a folder that was refused. */
int command_status(int undone);
