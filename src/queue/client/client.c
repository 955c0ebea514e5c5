#include "queue/client/client.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/path.h"
#include "cell/results/pairs.h"
#include "job/variables.h"
#include "linux/event.h"
#include "linux/machine.h"
#include "linux/rlimits.h"
#include "queue/client/connection.h"
#include "queue/client/warning.h"
#include "queue/wire.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define RESTART_PATIENCE (10 * SECOND)
/* For one that waits for a job, which runs on meanwhile. */
#define LONG_RESTART_PATIENCE (10 * MINUTE)
/* After this, srun does without the daemon. */
#define STEP_PATIENCE MINUTE

static int converse(const char *operation, const char *job, const struct strings *details,
                    int attachment, struct strings *answer)
{
    AUTO_STRINGS struct strings request = details ? strings_copy(details) : (struct strings){0};
    bool waits = text_equal(operation, "wait");
    bool may_repeat = !text_has_word("signal requeue update downtime figures", " ", operation);
    int64_t patience = text_equal(operation, "step") ? STEP_PATIENCE : RESTART_PATIENCE;

    items_add_number(&request, "version", PROTOCOL_VERSION);
    items_add(&request, "do", operation);
    items_add(&request, "job", job);
    for (int attempt = 0;; attempt++) {
        AUTO_CLOSE int fd = connection_open(patience);

        if (fd < 0)
            return -1;
        if (connection_exchange(fd, &request, attachment, waits ? NEVER : clock_now() + MINUTE,
                                answer) == 0)
            break;
        if (!may_repeat && !text_equal(operation, "figures"))
            return fail_advising("the request may have been carried out");
        if (error_code() != ECONNRESET || !may_repeat || (!waits && attempt == 20))
            return -1;
        patience = waits ? LONG_RESTART_PATIENCE : patience;
        event_wait(-1, 0, clock_now() + SECOND / 50);
    }

    const char *refusal = items_text(answer, "refusal", NULL);

    if (refusal && client_was_not_understood(answer))
        return fail("%s; restart it if jobcell was upgraded", refusal);
    return refusal ? fail("%s", refusal) : 0;
}

int client_ask(const char *operation, const char *job, const struct strings *details,
               struct strings *answer)
{
    AUTO_STRINGS struct strings unwanted = {0};

    return converse(operation, job, details, -1, answer ? answer : &unwanted);
}

bool client_was_not_understood(const struct strings *answer)
{
    return text_after(items_text(answer, "refusal", ""), UNKNOWN_REQUEST);
}

int client_start_step(const char *job, const struct strings *request, int attachment)
{
    AUTO_STRINGS struct strings answer = {0};

    if (converse("step", job, request, attachment, &answer) == 0)
        return 0;
    if (client_was_not_understood(&answer))
        return fail_with(ENOSYS, "the daemon has not been restarted since jobcell was upgraded");
    if (items_number(&answer, "passing", false))
        error_current()->code = EAGAIN;
    else if (!answer.count && error_code() != EPERM)
        error_current()->code = ENOTCONN;
    return -1;
}

int client_ask_for_figures(const struct strings *request, int attachment)
{
    AUTO_STRINGS struct strings answer = {0};

    return converse("figures", NULL, request, attachment, &answer);
}

int client_begin_spec(struct spec *spec)
{
    mode_t mask = umask(0);

    umask(mask);
    *spec = (struct spec){.request.grace = -1, .umask = mask, .work_dir = getcwd(NULL, 0)};
    spec->token =
        text_format("%" PRIx64 "-%x-%" PRIx32, clock_calendar(), getpid(), machine_random());
    for (char **variable = environ; *variable; variable++)
        if (!item_value(*variable, "JOBCELL_TASK"))
            strings_add(&spec->request.environment, text_copy(*variable));
    rlimits_capture("ALL", &spec->rlimits);
    return spec->work_dir ? 0 : fail_errno("cannot tell the working directory");
}

int64_t client_submit(const struct spec *spec)
{
    AUTO_STRINGS struct strings details = {0};
    AUTO_STRINGS struct strings answer = {0};

    if (pairs_check_names(&spec->request.stage_outs, spec->work_dir,
                          spec->array && strpbrk(spec->array, ",-")) < 0)
        return -1;
    spec_write(spec, &details);
    if (client_ask("submit", NULL, &details, &answer) < 0)
        return -1;

    print_warnings_in(&answer);
    return items_number(&answer, "id", 0);
}

int client_wait(const char *job, int attachment)
{
    AUTO_STRINGS struct strings answer = {0};

    return converse("wait", job, NULL, attachment, &answer) < 0
               ? -1
               : (int)items_number(&answer, "exit_code", 1);
}

int client_each_job(const char *job, bool finished_too, job_visitor *visit, void *context)
{
    for (int64_t after = 0;;) {
        AUTO_STRINGS struct strings details = {0};
        AUTO_STRINGS struct strings page = {0};

        items_add_number(&details, "all", finished_too);
        items_add_number(&details, "after", after);
        if (client_ask("list", job, &details, &page) < 0)
            return -1;
        for (size_t first = 0, end = 1; first < page.count; first = end++) {
            while (end < page.count && !item_value(page.items[end], "id"))
                end++;

            const struct strings one = {page.items + first, end - first};

            after = items_number(&one, "id", after);
            visit(&one, context);
        }
        if (!page.count || !item_value(page.items[page.count - 1], "more"))
            return 0;
    }
}

int client_read_job(const char *name, struct strings *job)
{
    AUTO_STRINGS struct strings details = strings_split("all=1 most=1", " ");
    AUTO_STRINGS struct strings page = {0};

    if (client_ask("list", name, &details, &page) < 0)
        return -1;
    /* An old daemon sends a whole page. */
    for (size_t i = 0; i < page.count && (!i || !item_value(page.items[i], "id")); i++)
        strings_add(job, text_copy(page.items[i]));
    return 0;
}

bool job_is_batch(const struct strings *job)
{
    return text_equal(items_text(job, "kind", "batch"), "batch");
}

bool jobs_are_alike(const struct strings *one, const struct strings *other)
{
    static const char *const keys[] = {"array",      "cpus", "memory", "gpus",
                                       "time_limit", "nice", "front",  "preemptible"};

    for (size_t i = 0; i < LENGTH(keys); i++)
        if (!text_equal(items_text(one, keys[i], ""), items_text(other, keys[i], "")))
            return false;
    return true;
}

char *job_label(const struct strings *job)
{
    const char *task = items_text(job, "task", NULL);

    return task ? text_format("%s_%s", items_text(job, "array", ""), task)
                : text_copy(items_text(job, "id", ""));
}

char *job_file(const struct strings *job, const char *key)
{
    static const char *const names[][2] = {{"SLURM_JOB_ID", "id"},
                                           {"SLURM_ARRAY_JOB_ID", "array"},
                                           {"SLURM_ARRAY_TASK_ID", "task"},
                                           {"SLURM_JOB_USER", "user"},
                                           {"SLURM_JOB_NAME", "name"},
                                           {"SLURMD_NODENAME", "node"},
                                           {"SLURM_RESTART_COUNT", "restarts"}};
    AUTO_STRINGS struct strings variables = {0};

    for (size_t i = 0; i < LENGTH(names); i++)
        items_add(&variables, names[i][0], items_text(job, names[i][1], NULL));

    AUTO_FREE char *name = job_file_name(items_text(job, key, NULL), &variables);

    return !name || *name == '/' ? TAKE(name) : path_join(items_text(job, "work_dir", ""), name);
}

int64_t job_elapsed(const struct strings *job)
{
    int64_t end = items_number(job, "ended", clock_calendar());

    return MAX(end - items_number(job, "started", end) - items_number(job, "suspended_for", 0), 0);
}
