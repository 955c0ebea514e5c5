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

#define MOST_COUNT 100000

static int parse_count(const char *text, int64_t *count)
{
    return count_parse(text, count) < 0 || *count > MOST_COUNT
               ? fail("'%.40s' is not a number up to %d", text, MOST_COUNT)
               : 0;
}

/* "2", "a100:2" or "a100": the queue does not tell kinds apart. */
static int parse_gpus(const char *text, int64_t *count)
{
    const char *colon = strrchr(text, ':');

    *count = 1;
    return colon || strspn(text, "0123456789") == strlen(text)
               ? parse_count(colon ? colon + 1 : text, count)
               : 0;
}

static int parse_gres(const char *text, int64_t *count)
{
    if (strcasecmp(text, "none") == 0)
        return 0;
    if (!text_equal(text, "gpu") && (!text_after(text, "gpu:") || strchr(text, ',')))
        return fail("cannot honour '%.40s': there is only gpu", text);
    return parse_gpus(text[3] ? text + 4 : "1", count);
}

/* Leaves `value` as it is if the option was not given. */
static int read_flag(const struct strings *flags, const char *name,
                     int (*parse)(const char *text, int64_t *value), int64_t *value)
{
    const char *text = items_text(flags, name, NULL);

    return text && parse(text, value) < 0 ? fail_in("--%s", name) : 0;
}

int64_t allocation_tasks(const struct strings *flags, int64_t otherwise)
{
    const char *nodes = items_text(flags, "nodes", "1");
    int64_t tasks = otherwise;

    if (!text_equal(nodes, "1") && !text_after(nodes, "1-"))
        return fail("cannot honour --nodes=%.20s: the queue has one machine", nodes);
    if (read_flag(flags, "tasks-per-node", parse_count, &tasks) < 0 ||
        read_flag(flags, "ntasks-per-node", parse_count, &tasks) < 0 ||
        read_flag(flags, "ntasks", parse_count, &tasks) < 0)
        return -1;
    return tasks ? tasks : fail("a job needs at least one task");
}

static int describe_resources(const struct strings *flags, struct spec *spec)
{
    struct request *request = &spec->request;
    int64_t tasks = allocation_tasks(flags, 1);
    struct {
        int64_t cpus_per_task, gpus_per_task, cpus_per_gpu, memory_per_cpu, memory_per_gpu;
    } each = {1};

    if (tasks < 0 || read_flag(flags, "cpus-per-task", parse_count, &each.cpus_per_task) < 0 ||
        read_flag(flags, "gpus-per-task", parse_gpus, &each.gpus_per_task) < 0 ||
        read_flag(flags, "cpus-per-gpu", parse_count, &each.cpus_per_gpu) < 0 ||
        read_flag(flags, "mem-per-cpu", slurm_size_parse, &each.memory_per_cpu) < 0 ||
        read_flag(flags, "mem-per-gpu", slurm_size_parse, &each.memory_per_gpu) < 0 ||
        read_flag(flags, "gres", parse_gres, &request->gpus) < 0 ||
        read_flag(flags, "gpus-per-node", parse_gpus, &request->gpus) < 0 ||
        read_flag(flags, "gpus", parse_gpus, &request->gpus) < 0)
        return -1;
    request->gpus = MAX(request->gpus, tasks * each.gpus_per_task);

    int64_t cpus = MAX(tasks * each.cpus_per_task, request->gpus * each.cpus_per_gpu);
    double memory = (double)cpus * (double)each.memory_per_cpu +
                    (double)request->gpus * (double)each.memory_per_gpu;

    request->limits.cpu_thousandths = cpus > 1 ? cpus * 1000 : 0;
    request->limits.memory = (int64_t)MIN(memory, 1e18);
    spec->whole_node = flags_has(flags, "exclusive");
    if (flags_has(flags, "ntasks") || flags_has(flags, "nodes") || tasks > 1) {
        items_add_number(&request->environment, "SLURM_NTASKS", tasks);
        items_add_number(&request->environment, "SLURM_NPROCS", tasks);
    }
    items_add_number(&request->environment, "SLURM_TASKS_PER_NODE", tasks);
    items_add(&request->environment, "SLURM_CPUS_PER_TASK",
              items_text(flags, "cpus-per-task", NULL));
    if (read_flag(flags, "mem", slurm_size_parse, &request->limits.memory) < 0 ||
        read_flag(flags, "tmp", slurm_size_parse, &request->limits.scratch) < 0 ||
        read_flag(flags, "scratch", size_parse, &request->limits.scratch) < 0 ||
        read_flag(flags, "shm", size_parse, &request->limits.shm) < 0)
        return -1;
    return read_flag(flags, "time", slurm_time_parse, &request->limits.time);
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
