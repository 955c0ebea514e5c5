#include "metrics/outbox.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "metrics/influx.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    LARGEST_OUTBOX = 8 << 20,
    FULL_BATCH = 256 << 10
};

struct parcel {
    char *points;
    enum delivery delivery;
    struct error error;
};

static char *take_oldest(struct outbox *outbox)
{
    char **items = outbox->batches.items;
    char *oldest = items[0];

    memmove(items, items + 1, --outbox->batches.count * sizeof *items);
    outbox->bytes -= (int64_t)strlen(oldest);
    return oldest;
}

static void put_back(struct outbox *outbox, char *points)
{
    strings_add(&outbox->batches, points);

    char **items = outbox->batches.items;

    memmove(items + 1, items, (outbox->batches.count - 1) * sizeof *items);
    items[0] = points;
    outbox->bytes += (int64_t)strlen(points);
}

void outbox_add(struct outbox *outbox, char *points)
{
    struct strings *batches = &outbox->batches;
    char **last = batches->count ? &batches->items[batches->count - 1] : NULL;

    outbox->bytes += (int64_t)strlen(points);
    if (last && strlen(*last) < FULL_BATCH) {
        text_replace(last, text_format("%s%s", *last, points));
        free(points);
    } else {
        strings_add(batches, points);
    }
    while (outbox->bytes > LARGEST_OUTBOX) {
        AUTO_FREE char *oldest = take_oldest(outbox);

        outbox->dropped += (int64_t)strlen(oldest);
    }
}

static void deliver(void *context)
{
    struct parcel *parcel = context;

    parcel->delivery = influx_write(parcel->points);
    parcel->error = *error_current();
}

/* An outage gets one line when it begins, and one when it ends. */
static void settle(struct outbox *outbox, struct parcel *parcel)
{
    if (parcel->delivery != DELIVERED && !outbox->pause)
        log_line("InfluxDB: %s; %s", parcel->error.text,
                 parcel->delivery == REJECTED ? "those points are dropped" : "will retry");
    if (parcel->delivery == DELIVERED && outbox->pause)
        log_line("InfluxDB takes points again");
    if (parcel->delivery == WORTH_RETRYING)
        put_back(outbox, TAKE(parcel->points));
    if (parcel->delivery == REJECTED)
        outbox->dropped += (int64_t)strlen(parcel->points);
    outbox->pause =
        parcel->delivery == DELIVERED ? 0 : MIN(outbox->pause * 3 / 2 + SECOND / 4, MINUTE / 2);
    outbox->next_try = clock_now() + outbox->pause;
    free(parcel->points);
    free(parcel);
}

void outbox_send(struct outbox *outbox, int64_t deadline)
{
    for (struct parcel *parcel = NULL;; settle(outbox, parcel)) {
        if (!outbox->worker.context && outbox->batches.count && clock_now() >= outbox->next_try) {
            parcel = memory_zeroed(sizeof *parcel);
            parcel->points = take_oldest(outbox);
            worker_start(&outbox->worker, deliver, parcel);
        }
        parcel = worker_collect(&outbox->worker, deadline);
        if (!parcel)
            return;
    }
}
