#include "queue/compat/test_only.h"

#include "base/items.h"
#include "base/memory.h"
#include "queue/client/client.h"
#include "queue/client/dates.h"
#include "queue/compat/compat.h"
#include "queue/compat/option_folding.h"

#include <err.h>
#include <inttypes.h>

/* Slurm too counts a wait of unknown length as one of a year. */
#define UNFORESEEN (365 * DAY)

int test_only(const struct spec *spec)
{
    AUTO_STRINGS struct strings details = {0};
    AUTO_STRINGS struct strings answer = {0};
    AUTO_STRINGS struct strings node = {0};

    spec_write(spec, &details);
    option_drop("work_dir", &details);
    items_add(&details, TRIAL_KEY, spec->work_dir);
    if (client_ask("submit", NULL, &details, &answer) < 0)
        return fail_in("allocation failure");
    if (client_ask("node", NULL, NULL, &node) < 0)
        return -1;

    int64_t start = items_number(&answer, "expected_start", clock_calendar() + UNFORESEEN);

    warnx("Job %s to start at %s using %" PRId64 " processors on nodes %s in partition " PARTITION,
          items_text(&answer, "id", ""), clock_format_iso(start).text,
          items_number(&answer, "cpus", 1), items_text(&node, "node", ""));
    return 0;
}
