/* Which of Slurm's programs a plugin finds itself in, and how that is configured. */
#pragma once

#include <slurm/slurm.h>
#include <stdbool.h>
#include <sys/types.h>

#define NO_USER ((uid_t)-1)

/* Call it when the plugin is loaded on a node, before the others. */
void node_identify(void);

/* Slurm's name for this node, or NULL if this program does not know it. */
const char *node_name(void);
/* The slurmstepd that we are or were forked from, or 0 in slurmd. */
pid_t node_stepd(void);
/* That slurmstepd's job, or 0. */
uint32_t node_stepds_job(void);
/* In an extern slurmstepd: its job's user, or NO_USER. */
uid_t node_extern_steps_user(void);

/* slurm.conf, as this program has read it. */
const slurm_conf_t *node_conf(void);
/* Whether slurm.conf names our container plugin. */
bool node_has_our_container(void);
/* Under PrologFlags=RunInJob, Slurm skips SPANK's prolog and epilog. */
bool node_skips_spank_prolog(const slurm_conf_t *conf);
