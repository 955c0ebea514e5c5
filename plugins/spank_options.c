#include "plugins/spank_options.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "cell/results/pairs.h"
#include "plugins/helper.h"
#include "plugins/node.h"
#include "slurm/options.h"
#include "slurm/protocol.h"
#include "slurm/slurmd_options.h"

#include <inttypes.h>
#include <slurm/slurm.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const options[][3] = {
    {"scratch", "SIZE", "hard cap on the job's private folders on each node, such as 10G"},
    {"shm", "SIZE", "hard cap on the job's /dev/shm on each node"},
    {"stage-in", "SOURCE:DEST", "copy a file or tree into the job's /tmp on each node; repeatable"},
    {"stage-out", "SOURCE:DEST", "copy a file or tree out when the job ends; repeatable"},
};

/* Slurm keeps only the last value of an option. */
static struct strings given;
/* Those of each part so far, of a job that may be heterogeneous. */
static struct strings parts;
static bool stages_out;
static bool made_job;

/* Slurm offers each part of a job the options of the last, through the environment. */
static bool is_from_earlier_part(const char *value)
{
    for (char **variable = environ; parts.count && *variable; variable++)
        if (strchr(*variable, '=') + 1 == value)
            return true;
    return false;
}

static int take(int index, const char *value, int remote)
{
    AUTO_FREE char *line = text_format("%s=%s", options[index][0], value);
    AUTO_JOB_OPTIONS struct job_options trial = {0};

    stages_out |= text_equal(options[index][0], "stage-out");
    if (remote || is_from_earlier_part(value))
        return 0;
    if (strchr(line, '\n') ? fail("--%s: it has a line break", options[index][0]) < 0
                           : job_options_parse(line, &trial) < 0) {
        slurm_error("%s", error_text());
        return -1;
    }
    strings_add(&given, TAKE(line));
    return 0;
}

/* A job that is submitted from inside another would otherwise stage out over its results. */
static void forget_outer_job(void)
{
    unsetenv("SLURM_SPANK_" OPTIONS_VARIABLE);
    unsetenv("SLURM_SPANK_" SUBMISSION_VARIABLE);
    unsetenv(PARTS_VARIABLE);
    for (char **variable = environ; *variable;) {
        AUTO_FREE char *name = text_copy_part(*variable, strcspn(*variable, "="));

        if (!strstr(name, "_SLURM_SPANK_OPTION_jobcell_") || !strchr(*variable, '=') ||
            unsetenv(name) < 0)
            variable++;
    }
}

int spank_options_register(spank_t spank)
{
    if (spank_context() == S_CTX_ALLOCATOR)
        forget_outer_job();
    for (size_t i = 0; i < LENGTH(options); i++) {
        AUTO_FREE char *name = text_copy(options[i][0]);
        AUTO_FREE char *argument = text_copy(options[i][1]);
        AUTO_FREE char *help = text_copy(options[i][2]);

        /* Slurm copies it. Where options make no sense, it declines. */
        spank_option_register(spank, &(struct spank_option){name, argument, help, 1, (int)i, take});
    }
    return 0;
}

/* The job's cell is made already. A step inherits the job's options, and can have no others. */
static int check_step(void)
{
    const char *jobs =
        getenv(getenv(PARTS_VARIABLE) ? PARTS_VARIABLE : "SLURM_SPANK_" OPTIONS_VARIABLE);

    STRINGS_EACH (line, &given) {
        if (!jobs || !text_has_word(jobs, "\n", line)) {
            slurm_error("--%s is for a whole job; give it to sbatch or salloc", line);
            return -1;
        }
    }
    return 0;
}

static bool names_a_job(void)
{
    AUTO_STRINGS struct strings words = command_line_of(getpid());

    STRINGS_EACH (word, &words)
        if (text_after(word, "--jobid"))
            return true;
    return false;
}

static bool is_step(void)
{
    return spank_context() == S_CTX_LOCAL && (getenv("SLURM_JOB_ID") || names_a_job());
}

/* The controller's, or NULL. */
static const slurm_conf_t *cluster_conf(void)
{
    /* Kept until the command exits, since the function that frees it has changed its name. */
    static slurm_conf_t *conf;

    return conf || slurm_load_ctl_conf(0, &conf) == 0 ? conf : NULL;
}

/* Whether the job is an array is not known here. */
static int check_paths(const char *lines)
{
    AUTO_JOB_OPTIONS struct job_options all = {0};

    if (job_options_parse(lines, &all) == 0 && pairs_check(&all.stage_ins, &all.stage_outs) == 0 &&
        pairs_check_names(&all.stage_outs, ".", false) == 0)
        return 0;
    slurm_error("%s", error_text());
    return -1;
}

/* This machine may have the nodes' limits, or no jobcell at all. */
static int check_sizes(const char *lines)
{
    AUTO_JOB_OPTIONS struct job_options all = {0};
    AUTO_STRINGS struct strings variables = {0};

    if (job_options_parse(lines, &all) < 0 || (!all.scratch && !all.shm))
        return 0;
    items_add(&variables, "SPANK_" OPTIONS_VARIABLE, lines);

    const struct call call = {"admit", 0, NO_USER, .variables = variables, .is_optional = true};

    return helper_ask(&call, NULL) == MESSAGE_REFUSED ? -1 : 0;
}

static int check_cluster(void)
{
    const slurm_conf_t *conf = cluster_conf();

    /* Otherwise a node's prolog runs with its first step, which may not have the job's options. */
    if (!conf || !(conf->prolog_flags & PROLOG_FLAG_ALLOC)) {
        slurm_error("--%s needs a controller that answers, and has PrologFlags=Alloc or Contain",
                    given.items[0]);
        return -1;
    }
    /* sbatch has taken the job's environment by the time that it reads a later part. */
    if (node_skips_spank_prolog(conf) && parts.count > 1 &&
        text_equal(program_invocation_short_name, "sbatch")) {
        slurm_error(
            "--%s: under PrologFlags=RunInJob, sbatch can give it only to a job's first part",
            given.items[0]);
        return -1;
    }
    return 0;
}

static int pass_on(spank_t spank, const char *lines)
{
    /* All the parts are one submission. */
    static int64_t now;

    now = now ? now : clock_calendar();

    AUTO_FREE char *submission =
        text_format("%" PRId64 "%s", now, spank_context() == S_CTX_LOCAL ? " srun" : "");
    AUTO_FREE char *all = strings_join(&parts, PART_SEPARATOR);

    if (spank_job_control_setenv(spank, OPTIONS_VARIABLE, lines, 1) != ESPANK_SUCCESS ||
        spank_job_control_setenv(spank, SUBMISSION_VARIABLE, submission, 1) != ESPANK_SUCCESS ||
        setenv(PARTS_VARIABLE, all, 1) < 0 || setenv(LATE_SUBMISSION_VARIABLE, submission, 1) < 0) {
        slurm_error("jobcell: cannot pass the options on to the job");
        return -1;
    }
    made_job = true;
    return 0;
}

static int send_part(spank_t spank)
{
    AUTO_FREE char *lines = strings_join(&given, "\n");

    if (is_step()) {
        int result = check_step();

        /* It may be another than the one whose environment we have. */
        if (names_a_job())
            unsetenv(PARTS_VARIABLE);
        return result;
    }
    if (!parts.count)
        unsetenv(PARTS_VARIABLE);
    strings_add(&parts, text_copy(lines));
    if (!given.count) {
        spank_job_control_unsetenv(spank, OPTIONS_VARIABLE);
        return 0;
    }
    if (check_paths(lines) < 0 || check_sizes(lines) < 0 || check_cluster() < 0)
        return -1;
    return pass_on(spank, lines);
}

/* This runs once for each part of a heterogeneous job. */
int spank_options_send(spank_t spank)
{
    int result = send_part(spank);

    strings_free(&given);
    return result;
}

bool spank_options_stage_out(void)
{
    return stages_out;
}

bool spank_options_made_job(void)
{
    return made_job;
}

void spank_options_add_from_step(spank_t spank, const char *name, struct strings *variables)
{
    enum {
        LONGEST = 32 << 10
    };
    AUTO_FREE char *value = memory_zeroed(LONGEST);

    if (spank_getenv(spank, name, value, LONGEST) == ESPANK_SUCCESS)
        items_add(variables, name, value);
}
