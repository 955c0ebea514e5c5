#include "queue/compat/allocation.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/units.h"
#include "linux/machine.h"
#include "queue/compat/flags.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

int64_t allocation_tasks(const struct strings *flags, int64_t otherwise)
{
    struct shape shape;

    if (allocation_shape(flags, &shape) < 0)
        return -1;
    return shape.tasks == NOT_GIVEN ? otherwise : shape.tasks;
}

int allocation_shape(const struct strings *flags, struct shape *shape)
{
    struct layout layout = layout_of_machine();

    return shape_read(flags, &layout, shape);
}

static int describe_resources(const struct strings *flags, struct spec *spec)
{
    struct request *request = &spec->request;
    struct shape shape;

    if (allocation_shape(flags, &shape) < 0)
        return -1;
    request->gpus = MAX(shape.gpus, 0);
    request->limits.cpu_thousandths = shape.cpus > 1 ? shape.cpus * 1000 : 0;
    request->limits.memory = MAX(shape.memory, 0);
    request->limits.time = MAX(shape.time, 0);
    spec->whole_node = shape.whole_node;
    if (shape.tasks != NOT_GIVEN) {
        items_add_number(&request->environment, "SLURM_NTASKS", shape.tasks);
        items_add_number(&request->environment, "SLURM_NPROCS", shape.tasks);
    }
    items_add_number(&request->environment, "SLURM_TASKS_PER_NODE", MAX(shape.tasks, 1));
    items_add(&request->environment, "SLURM_CPUS_PER_TASK",
              items_text(flags, "cpus-per-task", NULL));
    if (flags_read(flags, "tmp", slurm_size_parse, &request->limits.scratch) < 0 ||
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
        return fail_in("--signal");
    spec->warning_lead *= SECOND;
    return 0;
}

void allocation_export(const struct strings *flags, struct strings *environment)
{
    AUTO_STRINGS struct strings wanted = strings_split(items_text(flags, "export", "ALL"), ",");
    AUTO_STRINGS struct strings old = *environment;
    bool all = strings_contain(&wanted, "ALL") || strings_contain(&wanted, "all");

    *environment = (struct strings){0};
    STRINGS_EACH (variable, &old) {
        AUTO_FREE char *name = text_copy_part(variable, strcspn(variable, "="));

        /* Without ALL, Slurm gives what a login would have. */
        if (all || strings_contain(&wanted, name) ||
            text_has_word("HOME USER LOGNAME SHELL PATH", " ", name) || text_after(name, "SLURM") ||
            text_after(name, "JOBCELL_"))
            strings_add(environment, text_copy(variable));
    }
    STRINGS_EACH (setting, &wanted)
        if (strchr(setting, '='))
            strings_add(environment, text_copy(setting));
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

int allocation_describe(const struct strings *flags, struct spec *spec)
{
    struct request *request = &spec->request;
    const char *mode = items_text(flags, "open-mode", "truncate");
    const char *dependency = items_text(flags, "dependency", "");

    forget_outer_job(&request->environment);
    allocation_export(flags, &request->environment);
    items_add(&request->environment, "SLURM_SUBMIT_DIR", spec->work_dir);
    items_add(&request->environment, "SLURM_SUBMIT_HOST", machine_name());
    text_replace(&spec->work_dir, path_absolute(items_text(flags, "chdir", spec->work_dir)));
    spec->name = text_copy_or_null(items_text(flags, "job-name", NULL));
    spec->partition = text_copy_or_null(items_text(flags, "partition", NULL));
    spec->account = text_copy_or_null(items_text(flags, "account", NULL));
    spec->comment = text_copy_or_null(items_text(flags, "comment", NULL));
    spec->dependency = *dependency ? text_copy(dependency) : NULL;
    spec->cancel_if_doomed = text_equal(items_text(flags, "kill-on-invalid-dep", NULL), "yes");
    spec->hold = flags_has(flags, "hold");
    spec->append = *mode == 'a';
    spec->speaks_slurm = true;
    STRINGS_EACH (flag, flags) {
        if (item_value(flag, "stage-in"))
            strings_add(&request->stage_ins, text_copy(item_value(flag, "stage-in")));
        if (item_value(flag, "stage-out"))
            strings_add(&request->stage_outs, text_copy(item_value(flag, "stage-out")));
    }
    if (*mode != 'a' && *mode != 't')
        return fail("--open-mode is append or truncate");
    if (flags_has(flags, "signal") && describe_warning(items_text(flags, "signal", ""), spec) < 0)
        return -1;
    return describe_resources(flags, spec);
}
