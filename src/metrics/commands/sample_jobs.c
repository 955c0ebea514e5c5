/* What the queue's daemon keeps running while it has jobs: a collector for them. */
#include "base/clock.h"
#include "base/log.h"
#include "job/start.h"
#include "linux/event.h"
#include "metrics/commands/commands.h"
#include "metrics/samples.h"

#include <sys/param.h>

/* So that a short job has curves too. */
#define YOUTH MINUTE
#define YOUNG_INTERVAL SECOND
#define PRUNING_INTERVAL (5 * MINUTE)

/* Returns whether any is young. */
static int store_all(const struct snapshot *snapshot)
{
    int has_young = false;

    EACH_SUBJECT (subject, snapshot) {
        const struct cell *cell = subject->cell;

        if (!job_was_started_in(cell) || cell->account.sample_interval ||
            subject->state > CELL_LIVE)
            continue;
        has_young |= clock_calendar() - cell->created < YOUTH;
        if (subject->state == CELL_LIVE && samples_store(snapshot->config, subject) < 0)
            return -1;
    }
    return has_young;
}

/* The daemon wakes us when a job starts, and ends us when none is left. */
static int sample_jobs(const struct invocation *invocation)
{
    const struct config *config = &invocation->config;
    AUTO_SNAPSHOT struct snapshot snapshot = {config, .thrift = 200};
    int64_t shortest = MIN(YOUNG_INTERVAL, config->sample_interval);
    int64_t next_pruning = 0;

    for (bool is_woken = false;;) {
        int64_t begun = clock_now();
        int has_young =
            snapshot_look(&snapshot, begun + shortest / 2) < 0 ? -1 : store_all(&snapshot);

        if (has_young < 0)
            return command_fail(EXIT_NOT_DONE);
        if (begun >= next_pruning) {
            samples_prune(config);
            next_pruning = begun + PRUNING_INTERVAL;
        }

        /* The job that we were woken for may have had no cell yet. */
        int64_t next = begun + (has_young || is_woken ? shortest : config->sample_interval);

        event_wait(-1, 0, next);
        is_woken = clock_now() < next;
        while (clock_now() < begun + shortest)
            event_wait(-1, 0, begun + shortest);
    }
}

const struct command sample_jobs_command = {
    .name = "sample-jobs",
    .synopsis = "",
    .summary = "Sample the queue's jobs; not for use by hand",
    .load_config = config_load,
    .bears_bad_config = true,
    .main = sample_jobs,
};
