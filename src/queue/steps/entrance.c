#include "queue/steps/entrance.h"

#include "base/items.h"
#include "base/log.h"
#include "base/memory.h"
#include "linux/rlimits.h"
#include "linux/signals.h"
#include "queue/steps/protocol.h"
#include "resource/slots/slots.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* An srun outside the job has none of its variables, and a TMPDIR that is not in the cell. */
static int take_environment(const struct cell *cell, const struct order *order)
{
    clearenv();
    STRINGS_EACH (item, &order->request)
        if (item_value(item, "variable"))
            putenv(text_copy(item_value(item, "variable")));

    bool is_inside = text_equal(getenv("JOBCELL_ID"), cell->id);
    AUTO_FREE char *tmpdir = is_inside ? text_copy_or_null(getenv("TMPDIR")) : NULL;

    STRINGS_EACH (variable, &order->job.request.environment)
        if (!is_inside && (text_after(variable, "SLURM") || item_value(variable, "JOBCELL_TASK")))
            putenv(variable);
    if (step_set_environment(cell) < 0)
        return -1;
    return tmpdir ? setenv("TMPDIR", tmpdir, 1) : 0;
}

static void tell_gpus(const struct cell *cell, const struct order *order, const char *gpus)
{
    if (cell->slots.devices.count) {
        slots_name_gpus(gpus);
        slots_number_gpus(&cell->slots.devices, gpus, "SLURM_STEP_GPUS");
    } else if (order->whole.gpus) {
        slots_show_gpus((enum gpu_maker)order->job.gpu_maker, gpus);
        setenv("SLURM_STEP_GPUS", gpus, 1);
    }
    if (!*gpus)
        unsetenv("SLURM_STEP_GPUS");
}

static void tell_share(const struct cell *cell, const struct entrance *entrance)
{
    const struct strings *entry = entrance->entry;
    const char *cores = items_text(entry, "cores", NULL);

    setenv("SLURM_STEP_ID", items_text(entry, "step", ""), 1);
    setenv("SLURM_STEPID", items_text(entry, "step", ""), 1);
    setenv("SLURM_CPUS_ON_NODE", items_text(entry, "cpus", ""), 1);
    if (cores)
        setenv("JOBCELL_CORES", cores, 1);
    if (items_number(entry, "gpus", 0))
        setenv("SLURM_GPUS_ON_NODE", items_text(entry, "gpus", ""), 1);
    else
        unsetenv("SLURM_GPUS_ON_NODE");
    tell_gpus(cell, entrance->order, items_text(entry, "devices", ""));
}

int entrance_body(const struct cell *cell, const struct step *step)
{
    const struct entrance *entrance = step->context;
    const struct strings *request = &entrance->order->request;
    AUTO_STRINGS struct strings words = items_all(request, "argument");
    AUTO_STRINGS struct strings rlimits = items_all(request, "rlimit");

    if (take_environment(cell, entrance->order) == 0) {
        tell_share(cell, entrance);
        umask((mode_t)items_number(request, "umask", 022) & 0777);
        strings_add(&words, NULL);
        rlimits_adopt(&rlimits);
        /* Every signal stays blocked, so that the launcher loses none that comes early. */
        execv(words.items[0], words.items);
        error_set_errno("cannot run %s in the job's cell", words.items[0]);
    }
    log_error();
    return EXIT_OWN_FAILURE;
}
