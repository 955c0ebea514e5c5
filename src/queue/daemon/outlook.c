#include "queue/daemon/outlook.h"

#include "base/clock.h"
#include "queue/daemon/picture.h"
#include "queue/store/database.h"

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
