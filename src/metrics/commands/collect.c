/* Samples every cell, for `report`, and exports the figures. */
#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "linux/event.h"
#include "linux/interrupt.h"
#include "metrics/commands/commands.h"
#include "metrics/influx.h"
#include "metrics/outbox.h"
#include "metrics/points.h"
#include "metrics/prometheus.h"
#include "metrics/samples.h"
#include "record/history.h"

#include <sys/param.h>

/* How far back a collector that starts looks for jobs to send. */
#define CATCHING_UP HOUR
#define PRUNING_INTERVAL (5 * MINUTE)

struct collector {
    struct snapshot snapshot;
    int64_t next_pruning;
    char *last_job; /* the newest in the history that is in the outbox */
    char *newest_job;
    bool samples_fail;
    bool metrics_fail;
};

static struct outbox outbox;

/* Logs a failure once, until there has been a success. */
static void complain(bool *failing, int result)
{
    if (result < 0 && !*failing)
        log_error();
    *failing = result < 0;
}

static int store_samples(struct collector *collector)
{
    const struct config *config = collector->snapshot.config;
    int result = 0;

    EACH_SUBJECT (subject, &collector->snapshot)
        if (subject->state == CELL_LIVE && !subject->cell->account.sample_interval &&
            samples_store(config, subject) < 0)
            result = -1;

    struct error cause = *error_current();

    if (clock_now() >= collector->next_pruning) {
        samples_prune(config);
        collector->next_pruning = clock_now() + PRUNING_INTERVAL;
    }
    *error_current() = cause;
    return result;
}

static void post_job(const struct config *config, const struct cell *cell)
{
    AUTO_SAMPLES struct samples samples = samples_load(config->data_dir, cell);
    struct usage usage = samples_total(&samples, cell);
    char *point = NULL;
    size_t length = 0;
    FILE *out = memory_checked(open_memstream(&point, &length));

    points_write_job(out, config, cell, &usage);
    fclose(out);
    outbox_add(&outbox, point);
}

static bool post_if_new(struct cell *cell, void *context)
{
    struct collector *collector = context;

    if (!collector->newest_job)
        collector->newest_job = text_copy(cell->name);
    if (text_equal(cell->name, collector->last_job) ||
        (!collector->last_job && cell->account.released < clock_calendar() - CATCHING_UP))
        return false;
    post_job(collector->snapshot.config, cell);
    return true;
}

static void post_points(struct collector *collector)
{
    char *points = NULL;
    size_t length = 0;
    FILE *out = memory_checked(open_memstream(&points, &length));

    points_write_snapshot(out, &collector->snapshot);
    fclose(out);
    outbox_add(&outbox, points);
    /* These may not reach the history for days. */
    EACH_SUBJECT (subject, &collector->snapshot)
        if (subject->state >= CELL_STUCK && subject->cell->account.ended &&
            !TAKE_AND_LEAVE(subject->is_posted, true))
            post_job(collector->snapshot.config, subject->cell);
    history_each(collector->snapshot.config, post_if_new, collector);
    if (collector->newest_job)
        text_replace(&collector->last_job, TAKE(collector->newest_job));
}

static int write_metrics(const struct snapshot *snapshot)
{
    AUTO_FREE char *text = NULL;
    size_t length = 0;
    FILE *out = memory_checked(open_memstream(&text, &length));

    prometheus_write(out, snapshot, clock_now());
    if (snapshot->config->influx_url) {
        prometheus_single(out, "export_waiting_bytes", "Points that InfluxDB has yet to take",
                          (double)outbox.bytes);
        prometheus_single(out, "export_dropped_bytes_total", "Points that it will never get",
                          (double)outbox.dropped);
    }
    fclose(out);
    return file_replace(snapshot->config->metrics_file, text);
}

static int take_turn(struct collector *collector)
{
    const struct config *config = collector->snapshot.config;
    int64_t patience = MIN(config->sample_interval / 3, SECOND);

    if (snapshot_look(&collector->snapshot, clock_now() + patience) < 0)
        return -1;
    if (config->data_dir && config->history_size)
        complain(&collector->samples_fail, store_samples(collector));
    if (config->influx_url) {
        post_points(collector);
        outbox_send(&outbox, clock_now() + patience);
    }
    if (config->metrics_file)
        complain(&collector->metrics_fail, write_metrics(&collector->snapshot));
    return 0;
}

static int collect(const struct invocation *invocation)
{
    const struct config *config = &invocation->config;
    struct collector collector = {{config, .thrift = 1000}};
    int result = 0;

    if (interrupt_catch() < 0 || (config->influx_url && influx_open(config) < 0))
        return command_fail(EXIT_USAGE);
    while (result == 0 && !event_interrupted()) {
        int64_t next = clock_now() + config->sample_interval;

        result = take_turn(&collector);
        do
            event_wait(-1, 0, result == 0 ? next : 0);
        while (result == 0 && !event_interrupted() && clock_now() < next);
    }

    int status = result < 0 ? command_status(-1) : EXIT_DONE;

    outbox_send(&outbox, clock_now() + SECOND);
    snapshot_free(&collector.snapshot);
    free_pointer(&collector.last_job);
    return status;
}

const struct command collect_command = {
    .name = "collect",
    .synopsis = "",
    .summary = "Sample every cell and export the figures, in the foreground",
    .main = collect,
};
