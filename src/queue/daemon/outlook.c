#include "queue/daemon/outlook.h"

#include "base/clock.h"
#include "base/memory.h"
#include "queue/daemon/picture.h"
#include "queue/store/database.h"
#include "queue/store/marks.h"

#include <sys/param.h>

const struct forecast *outlook_get(struct daemon *daemon)
{
    struct outlook *outlook = &daemon->outlook;

    if (clock_now() >= outlook->expiry || outlook->changes != database_change_count()) {
        AUTO_SNAPSHOT struct snapshot snapshot = picture_of_runs(daemon);

        picture_add_lines(daemon, &snapshot);
        forecast_free(&outlook->forecast);
        *outlook = (struct outlook){forecast_make(&snapshot), database_change_count(),
                                    clock_now() + SECOND};
    }
    return &outlook->forecast;
}

int64_t outlook_for_trial(const struct daemon *daemon, const struct job *job, int64_t earliest)
{
    AUTO_FREE char *pause = marks_read_pause();
    AUTO_SNAPSHOT struct snapshot snapshot = picture_of_runs(daemon);
    struct line *line = snapshot_add_line(&snapshot, job->uid, 0);

    snapshot.now = MAX(snapshot.now, earliest);
    snapshot.reserved.id = 0;
    line->is_preemptible = job->is_preemptible;
    line->jobs[line->count++] = picture_of_job(daemon, job);
    line->before_cut = line->count;

    struct forecast forecast = forecast_make(&snapshot);
    int64_t start = pause ? NEVER : forecast_start_of(&forecast, job->id);

    forecast_free(&forecast);
    return start;
}
