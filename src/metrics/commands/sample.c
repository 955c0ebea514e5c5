/* What --sample starts: a collector for one cell. */
#include "base/clock.h"
#include "base/log.h"
#include "linux/event.h"
#include "metrics/commands/commands.h"
#include "metrics/samples.h"

#include <sys/param.h>

static int sample(const struct invocation *invocation)
{
    const char *name = invocation->operands.items[0];
    AUTO_SNAPSHOT struct snapshot snapshot = {&invocation->config, name, .thrift = 20};
    int64_t interval = SECOND;

    log_set_unattended();
    samples_prune(snapshot.config);
    for (bool is_open = true; is_open;) {
        int64_t begun = clock_now();
        int64_t pause = SECOND / 10;

        if (snapshot_look(&snapshot, begun + interval / 2) < 0)
            return command_fail(EXIT_NOT_DONE);
        is_open = false;
        EACH_SUBJECT (subject, &snapshot) {
            if (!cell_is_called(subject->cell, name) || subject->state > CELL_LIVE)
                continue;
            is_open = true;
            interval = MAX(subject->cell->account.sample_interval, pause);
            if (subject->state == CELL_LIVE && samples_store(snapshot.config, subject) < 0)
                return command_fail(EXIT_NOT_DONE);
            pause = subject->state == CELL_LIVE ? interval : pause;
        }
        if (is_open)
            event_wait(-1, 0, begun + pause);
    }
    return EXIT_DONE;
}

const struct command sample_command = {
    .name = "sample",
    .synopsis = "ID@GENERATION",
    .summary = "Sample one cell; not for use by hand",
    .operands = 1,
    .load_config = config_load_with_sites_name,
    .main = sample,
};
