/* The whole machine on one screen. */
#include "base/clock.h"
#include "base/items.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/units.h"
#include "command/options.h"
#include "queue/client/client.h"
#include "queue/commands/commands.h"
#include "queue/commands/job_rows.h"
#include "queue/commands/overview.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

/* Of each list of jobs. `queue` has them all. */
#define MOST_ROWS 12

#define USER_ROW "%-12s %7s %7s %5s %7s %4s  %s"
#define JOB_ROW "%-14s %-10s %-16.16s %4s %7s %4s  %s"

struct gpu_rows {
    struct strings paths;
    struct strings types;
    struct strings jobs;
    struct strings outsiders;
    size_t count;
};

static struct gpu_rows gpu_rows_of(const struct strings *node)
{
    struct gpu_rows rows = {items_all(node, "gpu_path"), items_all(node, "gpu_type"),
                            items_all(node, "gpu_job"), items_all(node, "gpu_outsider")};

    rows.count =
        MIN(MIN(rows.paths.count, rows.types.count), MIN(rows.jobs.count, rows.outsiders.count));
    return rows;
}

static void gpu_rows_free(struct gpu_rows *rows)
{
    strings_free(&rows->paths);
    strings_free(&rows->types);
    strings_free(&rows->jobs);
    strings_free(&rows->outsiders);
}

#define AUTO_GPU_ROWS __attribute__((cleanup(gpu_rows_free)))

static void print_rules(const struct strings *node)
{
    AUTO_STRINGS struct strings rules = {0};
    int64_t longest = items_number(node, "max_time", 0);

    if (items_text(node, "tres_per_user", NULL))
        strings_add(&rules, text_format("%s for each user", items_text(node, "tres_per_user", "")));
    if (items_number(node, "jobs_per_user", 0))
        strings_add(&rules, text_format("%s jobs at once", items_text(node, "jobs_per_user", "")));
    if (longest)
        strings_add(&rules, text_format("%s for each job", duration_format(longest).text));

    AUTO_FREE char *list = strings_join(&rules, "; ");

    if (rules.count)
        print_line("Limits: %s", list);
}

static void print_head(const struct strings *node)
{
    int64_t end = items_number(node, "downtime_end", 0);

    print_line("%s has free: %s of %s CPUs, %s of %s of memory, %s of %s GPUs",
               items_text(node, "node", ""), items_text(node, "free_cpus", ""),
               items_text(node, "cpus", ""), size_format(items_number(node, "free_memory", 0)).text,
               size_format(items_number(node, "memory", 0)).text,
               items_text(node, "free_gpus", "0"), items_text(node, "gpus", "0"));
    print_rules(node);
    if (items_text(node, "drain", NULL))
        print_line("Drained: %s", items_text(node, "drain", ""));
    if (items_text(node, "downtime", NULL))
        print_line("Downtime from %s until %s: %s",
                   clock_format(items_number(node, "downtime_start", 0)).text,
                   end ? clock_format(end).text : "further notice",
                   items_text(node, "downtime", ""));
}

static char *describe_run(const struct strings *job)
{
    AUTO_FREE char *time = job_rows_time(job);
    const char *state = items_text(job, "state", "");
    int64_t limit = items_number(job, "time_limit", 0);

    return text_format(
        "%s%s%s%s%s%s", time, limit ? " of " : "", limit ? duration_format(limit).text : "",
        items_number(job, "preemptible", false) ? ", preemptible" : "",
        text_equal(state, "RUNNING") ? "" : ", ", text_equal(state, "RUNNING") ? "" : state);
}

static char *describe_holder(const struct overview *overview, const struct gpu_rows *rows,
                             size_t gpu)
{
    const struct strings *job = overview_job(overview, number_read(rows->jobs.items[gpu], NULL));

    if (!job && !text_equal(rows->jobs.items[gpu], "0"))
        return text_format("job %s", rows->jobs.items[gpu]);
    if (!job && *rows->outsiders.items[gpu])
        return text_format("outside the queue: %s", rows->outsiders.items[gpu]);
    if (!job)
        return text_copy("free");

    AUTO_FREE char *label = job_label(job);
    AUTO_FREE char *run = describe_run(job);

    return text_format("%s, job %s (%.16s), %s", items_text(job, "user", ""), label,
                       items_text(job, "name", ""), run);
}

static const char *or_dash(const char *text)
{
    return *text ? text : "-";
}

/* The queue's numbers are not the driver's where some GPUs are kept back, so the device is named.
 */
static void print_gpus(const struct overview *overview)
{
    AUTO_GPU_ROWS struct gpu_rows rows = gpu_rows_of(&overview->node);
    int device_width = (int)strlen("DEVICE");
    int type_width = (int)strlen("TYPE");

    for (size_t gpu = 0; gpu < rows.count; gpu++) {
        device_width = MAX(device_width, (int)strlen(path_name(rows.paths.items[gpu])));
        type_width = MAX(type_width, (int)strlen(rows.types.items[gpu]));
    }
    if (rows.count)
        printf("\nGPU  %-*s  %-*s  USED BY\n", device_width, "DEVICE", type_width, "TYPE");
    for (size_t gpu = 0; gpu < rows.count; gpu++) {
        AUTO_FREE char *holder = describe_holder(overview, &rows, gpu);

        print_line("%3zu  %-*s  %-*s  %s", gpu, device_width,
                   or_dash(path_name(rows.paths.items[gpu])), type_width,
                   or_dash(rows.types.items[gpu]), holder);
        if (!text_equal(rows.jobs.items[gpu], "0") && *rows.outsiders.items[gpu])
            print_line("     %-*s  %-*s  and outside the queue: %s", device_width, "", type_width,
                       "", rows.outsiders.items[gpu]);
    }
}

static void print_users(const struct overview *overview)
{
    if (overview->user_count)
        printf("\n" USER_ROW "\n", "USER", "RUNNING", "WAITING", "CPUS", "MEMORY", "GPUS",
               "PAST USE");
    for (size_t i = 0; i < overview->user_count; i++) {
        const struct holder *user = &overview->users[i];

        print_line("%-12s %7" PRId64 " %7" PRId64 " %5" PRId64 " %7s %4" PRId64 "  %.1f%%",
                   user->name, user->running, user->waiting, user->has.of[CPUS],
                   user->has.of[MEMORY] ? size_format(user->has.of[MEMORY]).text : "-",
                   user->has.of[GPUS], (double)user->past / 10);
    }
}

static void print_jobs(const struct entries *entries, const char *title, const char *last_title,
                       char *(*describe)(const struct strings *job))
{
    int64_t left_out = 0;

    if (entries->count)
        printf("\n" JOB_ROW "\n", title, "USER", "NAME", "CPUS", "MEMORY", "GPUS", last_title);
    for (size_t i = 0; i < MIN(entries->count, MOST_ROWS); i++) {
        const struct strings *job = &entries->items[i].job;
        AUTO_FREE char *label = overview_label(&entries->items[i]);
        AUTO_FREE char *words = describe(job);
        int64_t memory = items_number(job, "memory", 0);

        print_line(JOB_ROW, label, items_text(job, "user", ""), items_text(job, "name", ""),
                   items_text(job, "cpus", ""), memory ? size_format(memory).text : "-",
                   items_text(job, "gpus", "0"), words);
    }
    for (size_t i = MOST_ROWS; i < entries->count; i++)
        left_out += entries->items[i].count;
    if (left_out)
        print_line("and %" PRId64 " more: see `jobcell queue`", left_out);
}

static void json_gpus(struct json *json, const struct overview *overview)
{
    AUTO_GPU_ROWS struct gpu_rows rows = gpu_rows_of(&overview->node);

    json_open(json, "gpus", '[');
    for (size_t gpu = 0; gpu < rows.count; gpu++) {
        int64_t id = number_read(rows.jobs.items[gpu], NULL);
        const struct strings *job = overview_job(overview, id);

        json_open(json, NULL, '{');
        json_count(json, "number", (int64_t)gpu);
        json_string(json, "path", *rows.paths.items[gpu] ? rows.paths.items[gpu] : NULL);
        json_string(json, "type", *rows.types.items[gpu] ? rows.types.items[gpu] : NULL);
        json_count(json, "job", id ? id : -1);
        json_string(json, "user", job ? items_text(job, "user", NULL) : NULL);
        json_string(json, "outsider",
                    *rows.outsiders.items[gpu] ? rows.outsiders.items[gpu] : NULL);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void json_users(struct json *json, const struct overview *overview)
{
    json_open(json, "users", '[');
    for (size_t i = 0; i < overview->user_count; i++) {
        const struct holder *user = &overview->users[i];

        json_open(json, NULL, '{');
        json_string(json, "user", user->name);
        json_count(json, "uid", user->uid);
        json_count(json, "running", user->running);
        json_count(json, "waiting", user->waiting);
        json_count(json, "cpus", user->has.of[CPUS]);
        json_count(json, "memory_bytes", user->has.of[MEMORY]);
        json_count(json, "gpus", user->has.of[GPUS]);
        json_ratio(json, "past_use_ratio", user->past, 1000);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void json_jobs(struct json *json, const char *key, const struct entries *entries)
{
    json_open(json, key, '[');
    for (size_t i = 0; i < entries->count; i++) {
        json_open(json, NULL, '{');
        job_rows_json(json, &entries->items[i].job);
        json_count(json, "count", entries->items[i].count);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void print_json(const struct overview *overview)
{
    static const char *const counts[][2] = {{"cpus", "cpus"},
                                            {"free_cpus", "free_cpus"},
                                            {"memory_bytes", "memory"},
                                            {"free_memory_bytes", "free_memory"},
                                            {"free_gpus", "free_gpus"}};
    const struct strings *node = &overview->node;
    struct json json = {.out = stdout};

    json_open(&json, NULL, '{');
    json_string(&json, "node", items_text(node, "node", NULL));
    for (size_t i = 0; i < LENGTH(counts); i++)
        json_count(&json, counts[i][0], items_number(node, counts[i][1], -1));
    json_string(&json, "drain", items_text(node, "drain", NULL));
    json_string(&json, "downtime", items_text(node, "downtime", NULL));
    json_ratio(&json, "downtime_start", items_number(node, "downtime_start", -1), SECOND);
    json_ratio(&json, "downtime_end", items_number(node, "downtime_end", -1), SECOND);
    json_gpus(&json, overview);
    json_users(&json, overview);
    json_jobs(&json, "running", &overview->running);
    json_jobs(&json, "waiting", &overview->waiting);
    json_close(&json, '}');
}

static int status(const struct invocation *invocation)
{
    __attribute__((cleanup(overview_free))) struct overview overview = {0};

    if (overview_read(&overview) < 0)
        return command_fail(EXIT_NOT_DONE);
    if (invocation->json) {
        print_json(&overview);
        return EXIT_DONE;
    }
    print_head(&overview.node);
    print_gpus(&overview);
    print_users(&overview);
    print_jobs(&overview.running, "RUNNING", "TIME", describe_run);
    print_jobs(&overview.waiting, "WAITING", "WHY", job_rows_why);
    return EXIT_DONE;
}

const struct command status_command = {
    .name = "status",
    .synopsis = "[--json]",
    .summary = "Show who has each GPU, what is free, and who waits for what",
    .options = {json_options},
    .bears_bad_config = true,
    .load_config = config_load,
    .main = status,
};
