#include "metrics/probes.h"

#include "base/file.h"
#include "base/memory.h"
#include "cell/accounting/ledger.h"
#include "resource/members/members.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static int64_t number_after(const char *text, const char *label)
{
    const char *at = text ? strstr(text, label) : NULL;

    return at ? strtoll(at + strlen(label), NULL, 10) : 0;
}

/* With those of the children that it has reaped. */
static void add_transfers(pid_t pid, struct usage *usage)
{
    AUTO_FREE char *io = file_read_in(process_folder(pid).text, "io");

    usage->of[FIGURE_READ] += number_after(io, "\nread_bytes:");
    usage->of[FIGURE_WRITTEN] += number_after(io, "\nwrite_bytes:");
}

void probe_processes(const struct cell *cell, struct usage *usage)
{
    AUTO_PIDS struct pids pids = {0};
    struct usage steps = ledger_total(&cell->account);
    int64_t *of = usage->of;

    if (cell_is_closed(cell) || members_list(cell, NULL, &pids) < 0)
        return;
    of[FIGURE_PROCESSES] = (int64_t)pids.count;
    of[FIGURE_MEMORY] = 0;
    of[FIGURE_CPU] = MAX(steps.of[FIGURE_CPU], 0);
    of[FIGURE_READ] = MAX(steps.of[FIGURE_READ], 0);
    of[FIGURE_WRITTEN] = MAX(steps.of[FIGURE_WRITTEN], 0);
    for (size_t i = 0; i < pids.count; i++) {
        struct process_status status;

        if (process_status(pids.items[i], &status) < 0)
            continue;
        of[FIGURE_CPU] += status.cpu_us + status.children_cpu_us;
        of[FIGURE_MEMORY] += status.resident;
        of[FIGURE_LARGEST_PROCESS] = MAX(of[FIGURE_LARGEST_PROCESS], status.resident);
        add_transfers(pids.items[i], usage);
    }
}
