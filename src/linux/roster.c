#include "linux/roster.h"

#include "base/memory.h"
#include "linux/event.h"

#include <signal.h>
#include <sys/param.h>

enum {
    BATCH = 256
};

/* Each is opened as a pidfd, and signalled only if it is in a listing that was made after that. */
void roster_signal(const struct roster *roster, const struct pids *pids, int number)
{
    for (size_t first = 0; first < pids->count; first += BATCH) {
        const pid_t *batch = pids->items + first;
        size_t count = MIN(BATCH, pids->count - first);
        AUTO_PIDS struct pids again = {0};
        int pidfds[BATCH];

        for (size_t i = 0; i < count; i++)
            pidfds[i] = process_open(batch[i]);
        roster->list(roster->context, &again);
        pids_sort(&again);
        for (size_t i = 0; i < count; i++) {
            if (pids_contain(&again, batch[i])) {
                process_signal(batch[i], pidfds[i], number);
                if (number == SIGTERM)
                    process_signal(batch[i], pidfds[i], SIGCONT);
            }
            close_fd(&pidfds[i]);
        }
        event_wait(-1, 0, 0);
    }
}
