/* Asks and tells Slurm's controller, through Slurm's own commands, each with a deadline. */
#pragma once

#include "base/text.h"
#include "config/config.h"

#include <stdint.h>

struct controller {
    const char *conf;    /* slurm.conf, or NULL to let Slurm look for it */
    const char *bin_dir; /* NULL for the system's folders */
    const char *node;    /* NULL for the whole cluster */
};

/* $SLURM_CONF, or the one that the plugins have noted, or where Slurm would look. */
const char *slurm_conf_path(void);

/* For this node. It points into the config. */
struct controller controller_of(const struct config *config);

/* The path of one of Slurm's commands, or NULL. */
char *controller_program(const struct controller *controller, const char *name);
/* Runs one. `lines` may be NULL. */
int controller_ask(const struct controller *controller, const char **argv, struct strings *lines);

/* For a job's state, as squeue names it. One that we do not know is not. */
bool controller_state_is_over(const char *state);
/* The ids of the jobs whose present run is not over. A state that we do not know is not over. */
int controller_list_runs(const struct controller *controller, struct strings *ids);
/* The same, and those that may run later. */
int controller_list_jobs(const struct controller *controller, struct strings *ids);
/* Slurm's names for this machine. It needs no answer from the controller. */
int controller_list_own_nodes(const struct controller *controller, struct strings *names);
/* That of Slurm's commands here, such as 24.11.5; or NULL. */
char *controller_version(const struct controller *controller);
/* SLUID=JOB for each job. */
int controller_list_sluids(const struct controller *controller, struct strings *items);
/* What the job asked for with --tmp, or 0. */
int controller_tmp_request(const struct controller *controller, const char *job, int64_t *bytes);
/* What it asked for with --gres. */
int controller_gres_request(const struct controller *controller, const char *job, char **list);
int controller_owner(const struct controller *controller, const char *job, int64_t *uid);
/* This node's place in a list such as n[1-4], from 0. */
int64_t controller_node_index(const struct controller *controller, const char *nodes);
/* After what is there, unless that has it. Slurm refuses this for a job that is over. */
int controller_add_comment(const struct controller *controller, const char *job, const char *text);
