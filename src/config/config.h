/* The settings in force: defaults, then the config file, then the environment. */
#pragma once

#include "base/text.h"
#include "config/site.h"

#include <stdint.h>

struct config {
    char *node;
    bool node_is_the_sites;      /* it has that name from the site's note */
    struct strings files;        /* those that were read */
    struct strings keys_by_node; /* those that some NodeName line sets */
    struct strings assignments;  /* items: what the files say to this node, in order */
    struct strings complaints;   /* sentences: what is wrong with the files */
    bool is_last_good;           /* so these are the settings from before: last_good.h */
    bool is_broken;              /* there are none of those, and this is what could be read */
    bool shelters_base;          /* a base folder that others can write to will do: site.h */

    char *base_path; /* "none" turns cells off */
    bool auto_base_path;
    bool base_is_mount;
    int64_t min_free;
    char *state_dir;
    char *next_state_dir;     /* what the files say, while `state_dir` still has records */
    char *machines_state_dir; /* root's, if that is what a user's JOBCELL_STATE_DIR names */
    char *data_dir;
    struct strings dirs;
    struct strings dir_confs; /* see dir_conf.h */
    struct strings pass_through;
    bool shared;
    bool private_ipc;
    bool private_pids;
    bool entire_step;
    char *backend; /* NULL: chosen for each cell */
    int64_t scratch;
    char *volume_group;
    char *thin_pool;
    bool overcommit;
    bool background_delete;
    char *cgroup_parent; /* NULL: found for each cell */
    int64_t grace;
    int64_t kill_timeout;
    int64_t sweep_interval;
    char *init_script;
    char *clone_script;
    char *clone_epilog;
    char *prolog;
    char *epilog;
    int64_t clone_script_wait;
    int64_t clone_epilog_wait;
    int64_t hook_timeout;
    int64_t stage_timeout;
    int64_t hold_limit;
    int64_t hold_expiry;

    int64_t max_scratch;
    int64_t max_shm;
    bool tmp_as_scratch;
    char *scratch_gres; /* see gres.h */
    int64_t hung_step_after;
    bool end_hung_steps;
    int64_t drain_after;
    char *scheduler_bin_dir;
    bool unenforced_memory;
    char *features; /* names, with commas */

    /* The rules of a shared machine. Zero is no default, and no limit. */
    int64_t default_time;
    int64_t max_time;
    int64_t memory_per_cpu;
    int64_t jobs_per_user;
    int64_t submissions_per_user;
    char *tres_per_user; /* see tres.h */
    int64_t half_life;   /* of past use */
    int64_t preemption_grace;
    char *mail_program;

    struct strings devices;
    struct strings gpu_types; /* TYPE:PATTERN */
    char *gpu_watchers;       /* names of programs, with commas */
    bool unenforced_gpus;
    bool accounting;
    int64_t history_size;
    int64_t sample_interval;
    char *metrics_file;
    char *influx_url;
    char *influx_database;
    char *influx_org;
    char *influx_credentials;
    bool influx_id_tag;
};

/* `node` may be NULL, for this one. Free the result even after a failure. Where the files cannot be
 * read, the last good settings stand in for them. */
int config_load(struct config *config, const char *node);

/* The same, under the name that a scheduler has for this node, if it has left one (site.h). */
int config_load_with_sites_name(struct config *config, const char *node);
/* The same, with all of that scheduler's settings. */
int config_load_as_the_site(struct config *config, const char *node);

enum scrutiny {
    SCRUTINY_NONE,
    SCRUTINY_VALIDATE, /* the last good settings also stand in for new ones that would fail jobs */
    SCRUTINY_KEEP,     /* and new ones that pass become the last good ones */
};

/* For a scheduler: cells are deleted in the background unless a file says otherwise. */
int config_load_for_scheduler(struct config *config, const char *node, const struct site *site,
                              enum scrutiny scrutiny);
/* Whether the files give this key a value. */
bool config_sets(const struct config *config, const char *key);
bool config_turns_cells_off(const struct config *config);
void config_free(struct config *config);

int config_check_backend(const char *name);

/* The rule for ids and node names, which become file names. */
int config_check_name(const char *name);
/* The node's name for a host that is given no other. */
char *config_node_of_host(const char *host);
/* Whether a node has the name of this host, and so another when that is renamed. */
bool config_node_follows_host(const char *node);
/* Replaces %LETTER in `*text`. */
void config_expand(char **text, char letter, const char *replacement);
