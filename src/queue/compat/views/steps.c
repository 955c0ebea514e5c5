#include "queue/compat/views/steps.h"

#include "base/items.h"
#include "base/memory.h"
#include "queue/client/steps.h"
#include "queue/compat/flags.h"

#include <sys/param.h>

static void copy_items(struct strings *to, const struct strings *from, const char *keys)
{
    AUTO_STRINGS struct strings list = strings_split(keys, " ");

    STRINGS_EACH (key, &list)
        items_add(to, key, items_text(from, key, NULL));
}

static struct strings *add_row(struct steps *steps, const struct strings *job)
{
    steps->rows = memory_grow(steps->rows, steps->count, sizeof *steps->rows);

    struct strings *row = &steps->rows[steps->count++];

    *row = (struct strings){0};
    copy_items(row, job, "id array task uid user partition account node");
    return row;
}

/* A step that the queue has ended was cancelled, whatever the reason. */
static const char *batch_state(const struct strings *job)
{
    const char *state = items_text(job, "state", "");

    if (text_equal(state, "COMPLETING"))
        return "RUNNING";
    return text_has_word("TIMEOUT NODE_FAIL", " ", state) ? "CANCELLED" : state;
}

static void add_batch_step(struct steps *steps, const struct strings *job)
{
    struct strings *row = add_row(steps, job);

    items_add(row, "step", "batch");
    items_add(row, "name", "batch");
    items_add(row, "state", batch_state(job));
    items_add(row, "submitted", items_text(job, "started", NULL));
    copy_items(row, job, "started ended suspended_for exit_code signal cpus memory gpus resident");
}

struct reading {
    const struct strings *job;
    struct steps *steps;
    int64_t cpu_us; /* of the numbered steps */
};

static const char *state_of(const struct strings *step, const struct strings *job)
{
    const char *state = items_text(step, "state", NULL);

    return text_equal(state, "RUNNING") && flags_has(job, "suspended") ? "SUSPENDED" : state;
}

static int64_t time_suspended(const struct strings *step, const struct strings *job)
{
    int64_t of_job = items_number(job, "suspended_for", 0);

    if (flags_has(step, "ended"))
        return items_number(step, "suspended_for", 0);
    return MAX(of_job - items_number(step, "suspended_before", of_job), 0);
}

static void add_step(const struct strings *step, void *context)
{
    struct reading *reading = context;

    if (text_equal(items_text(step, "step", ""), "batch")) {
        if (job_is_batch(reading->job))
            copy_items(reading->steps->rows, step, "cpu_us resident resident_now");
        return;
    }

    struct strings *row = add_row(reading->steps, reading->job);

    items_add(row, "submitted", items_text(step, "started", NULL));
    items_add(row, "state", state_of(step, reading->job));
    copy_items(row, step,
               "step name started ended exit_code signal tasks cpus memory gpus time_limit "
               "cpu_us user_us system_us resident resident_now");
    items_add_number(row, "suspended_for", time_suspended(step, reading->job));
    reading->cpu_us += items_number(step, "cpu_us", 0);
}

int steps_read(const struct strings *job, struct steps *steps)
{
    struct reading reading = {job, steps};

    if (!flags_has(job, "started"))
        return 0;
    if (job_is_batch(job))
        add_batch_step(steps, job);
    if (client_each_step(job, add_step, &reading) < 0)
        return -1;
    /* A job is measured as a whole, so its script has used what its other steps have not. */
    if (job_is_batch(job) && flags_has(job, "cpu_us"))
        items_add_number(steps->rows, "cpu_us",
                         MAX(items_number(job, "cpu_us", 0) - reading.cpu_us, 0));
    return 0;
}

void steps_free(struct steps *steps)
{
    for (size_t i = 0; i < steps->count; i++)
        strings_free(&steps->rows[i]);
    free_pointer(&steps->rows);
    steps->count = 0;
}

struct walk {
    const struct selection *selection;
    job_visitor *visit;
    void *context;
    int result;
};

static void visit_running(const struct strings *job, void *context)
{
    struct walk *walk = context;
    AUTO_STEPS struct steps steps = {0};

    if (walk->result < 0 || flags_has(job, "ended"))
        return;
    walk->result = steps_read(job, &steps);
    for (size_t i = 0; i < steps.count; i++)
        if (text_has_word("RUNNING SUSPENDED", " ", items_text(&steps.rows[i], "state", "")) &&
            selection_has_step(walk->selection, &steps.rows[i]))
            walk->visit(&steps.rows[i], walk->context);
}

int steps_each_running(const struct selection *selection, job_visitor *visit, void *context)
{
    struct walk walk = {selection, visit, context};

    return selection_each_job(selection, visit_running, &walk) < 0 ? -1 : walk.result;
}
