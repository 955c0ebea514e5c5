#include "queue/compat/allocation.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/units.h"
#include "linux/machine.h"
#include "linux/rlimits.h"
#include "queue/client/dates.h"
#include "queue/compat/echoes.h"
#include "queue/compat/export.h"
#include "queue/compat/flags.h"
#include "queue/compat/node_options.h"
#include "queue/model/mail_type.h"
#include "queue/model/nice.h"
#include "queue/wire.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>
#include <unistd.h>

int allocation_shape(const struct strings *flags, struct shape *shape)
{
    struct layout layout = layout_of_machine();

    return shape_read(flags, &layout, shape);
}

/* A step may leave these to its job. */
static int check_gpus_are_counted(const struct strings *flags, const struct shape *shape)
{
    if (shape->memory_per_gpu != NOT_GIVEN && shape->gpus <= 0)
        return fail("--mem-per-gpu needs a number of GPUs");
    if (flags_has(flags, "gpus-per-socket") && !flags_has(flags, "sockets-per-node"))
        return fail("--gpus-per-socket needs --sockets-per-node");
    return 0;
}

static int describe_resources(const struct strings *flags, const struct shape *shape,
                              struct spec *spec)
{
    struct request *request = &spec->request;

    request->gpus = MAX(shape->gpus, 0);
    request->limits.cpu_thousandths = shape->cpus > 1 ? shape->cpus * 1000 : 0;
    request->limits.memory = MAX(shape->memory, 0);
    request->limits.time = MAX(shape->time, 0);
    spec->whole_node = shape->whole_node;
    spec->all_memory = shape->memory == 0;
    spec->wants_no_time_limit = shape->time == 0;
    spec->keeps_others_out = text_equal(items_text(flags, "exclusive", NULL), "user");
    spec->gpu_type = shape_gpu_types(flags);
    if (check_gpus_are_counted(flags, shape) < 0 ||
        flags_read(flags, "tmp", slurm_size_parse, &request->limits.scratch) < 0 ||
        flags_read(flags, "scratch", size_parse, &request->limits.scratch) < 0)
        return -1;
    return flags_read(flags, "shm", size_parse, &request->limits.shm);
}

/* [B:]SIGNAL[@SECONDS] */
static int describe_warning(const char *text, struct spec *spec)
{
    const char *colon = strchr(text, ':');
    AUTO_FREE char *name = text_copy(colon ? colon + 1 : text);
    char *lead = name;

    strsep(&lead, "@");
    spec->warns_script = colon && strcspn(text, "Bb") < (size_t)(colon - text);
    if (signal_parse(name, &spec->warning_signal) < 0 ||
        count_parse(lead ? lead : "60", &spec->warning_lead) < 0)
        return flags_blame_usage(fail_in("--signal"));
    spec->warning_lead *= SECOND;
    return 0;
}

static int parse_begin(const char *text, int64_t *begin)
{
    return flags_blame_usage(slurm_date_parse(text, clock_calendar(), TO_FUTURE, begin));
}

static int describe_timing(const struct strings *flags, struct spec *spec)
{
    const char *dependency = items_text(flags, "dependency", "");
    const char *if_doomed = items_text(flags, "kill-on-invalid-dep", "no");

    spec->dependency = *dependency ? text_copy(dependency) : NULL;
    spec->cancel_if_doomed = strcasecmp(if_doomed, "yes") == 0;
    spec->hold = flags_has(flags, "hold");
    if (!spec->cancel_if_doomed && strcasecmp(if_doomed, "no") != 0)
        return fail_with(BAD_USAGE, "--kill-on-invalid-dep is yes or no");
    if (flags_has(flags, "signal") && describe_warning(items_text(flags, "signal", ""), spec) < 0)
        return -1;
    return flags_read(flags, "begin", parse_begin, &spec->begin);
}

/* The daemon takes the niceness and the mail from the job's labels. */
static int describe_standing(const struct strings *flags, struct spec *spec)
{
    const char *nice = items_text(flags, "nice", "");
    const char *mail = items_text(flags, "mail-type", "");

    spec->is_preemptible = strcasecmp(items_text(flags, "qos", ""), PREEMPTIBLE_QOS) == 0;
    if (*nice && nice_check(nice) < 0)
        return flags_blame_usage(fail_in("--nice"));
    if (*mail && mail_types_parse(mail, &(unsigned){0}) < 0)
        return flags_blame_usage(fail_in("--mail-type"));
    return 0;
}

static int describe_files(const struct strings *flags, struct spec *spec)
{
    char mode = *items_text(flags, "open-mode", "truncate");

    text_replace(&spec->work_dir, path_absolute(items_text(flags, "chdir", spec->work_dir)));
    spec->append = mode == 'a' || mode == 'A';
    STRINGS_EACH (flag, flags) {
        if (item_value(flag, "stage-in"))
            strings_add(&spec->request.stage_ins, text_copy(item_value(flag, "stage-in")));
        if (item_value(flag, "stage-out"))
            strings_add(&spec->request.stage_outs, text_copy(item_value(flag, "stage-out")));
    }
    if (!spec->append && mode != 't' && mode != 'T')
        return fail_with(BAD_USAGE, "--open-mode is append or truncate");
    return 0;
}

static int describe_identity(const struct strings *flags, struct spec *spec)
{
    const char *limits = items_text(flags, "propagate", "");

    spec->name = text_copy_or_null(items_text(flags, "job-name", NULL));
    spec->partition = text_copy_or_null(items_text(flags, "partition", NULL));
    spec->account = text_copy_or_null(items_text(flags, "account", NULL));
    spec->comment = text_copy_or_null(items_text(flags, "comment", NULL));
    spec->user = text_copy_or_null(items_text(flags, "uid", NULL));
    spec->group = text_copy_or_null(items_text(flags, "gid", NULL));
    if (spec->user && geteuid() != 0)
        return fail_with(BAD_USAGE, "--uid only permitted by root user");
    spec->insists_on_rlimits = flags_has(flags, "propagate");
    strings_free(&spec->rlimits);
    if (rlimits_capture(*limits ? limits : "ALL", &spec->rlimits) < 0)
        return fail_in("--propagate");
    return 0;
}

/* What an outer job was given says nothing of this one. */
static void forget_outer_job(struct strings *environment)
{
    AUTO_STRINGS struct strings old = *environment;
    bool is_in_job = getenv("SLURM_JOB_ID");

    *environment = (struct strings){0};
    STRINGS_EACH (variable, &old)
        if (!is_in_job || !text_after(variable, "SLURM_"))
            strings_add(environment, text_copy(variable));
}

static int describe_environment(const struct strings *flags, const struct shape *shape,
                                struct spec *spec)
{
    struct strings *environment = &spec->request.environment;

    forget_outer_job(environment);
    spec->keeps_tmpdir = export_names(flags, "TMPDIR");
    if (!spec->script)
        export_for_step(flags, environment);
    else if (export_for_batch(flags, spec) < 0)
        return -1;
    items_add(environment, "SLURM_SUBMIT_DIR", spec->work_dir);
    items_add(environment, "SLURM_SUBMIT_HOST", machine_name());
    echo_as_variables(flags, shape, environment);
    return 0;
}

int allocation_describe(const struct strings *flags, struct spec *spec)
{
    struct shape shape;

    spec->speaks_slurm = true;
    /* The environment names the working directory from before --chdir. */
    if (allocation_shape(flags, &shape) < 0 || describe_resources(flags, &shape, spec) < 0 ||
        describe_timing(flags, spec) < 0 || describe_standing(flags, spec) < 0 ||
        describe_identity(flags, spec) < 0 || describe_environment(flags, &shape, spec) < 0 ||
        describe_files(flags, spec) < 0)
        return -1;
    echo_as_labels(flags, &shape, &spec->labels);
    return node_options_describe(flags, &shape, spec);
}
