#include "metrics/books.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/units.h"
#include "linux/user.h"
#include "queue/client/client.h"

#include <stdlib.h>
#include <time.h>

static void lay_out_bins(struct books *books)
{
    int64_t length = books->until - books->since;
    int days = length > 100 * DAY ? 7 : 1;
    bool by_hours = length <= 3 * DAY;
    time_t first = (time_t)(books->since / SECOND);
    struct tm moment;

    localtime_r(&first, &moment);
    moment.tm_min = moment.tm_sec = 0;
    if (!by_hours)
        moment.tm_hour = 0;
    books->bin_name = by_hours ? "hour" : "day";
    if (days > 1)
        books->bin_name = "week";
    for (int64_t start = mktime(&moment) * SECOND;; books->bin_count++) {
        books->bin_starts = memory_grow(books->bin_starts, books->bin_count, sizeof start);
        books->bin_starts[books->bin_count] = start;
        if (start >= books->until)
            return;
        moment.tm_mday += days;
        moment.tm_isdst = -1;
        start = by_hours ? start + HOUR : mktime(&moment) * SECOND;
    }
}

static struct user_hours *user_of(struct books *books, int64_t uid)
{
    AUTO_USER struct user user = {0};

    for (size_t i = 0; i < books->user_count; i++)
        if (books->users[i].uid == uid)
            return &books->users[i];
    user_of_uid(uid, &user);
    books->users = memory_grow(books->users, books->user_count, sizeof *books->users);
    books->users[books->user_count] =
        (struct user_hours){uid, user.name ? TAKE(user.name) : text_format("%lld", (long long)uid),
                            .bins = memory_zeroed(books->bin_count * sizeof(struct hours))};
    return &books->users[books->user_count++];
}

/* TIME UID RUNS CPUS MEMORY GPUS, of which the last three are times milliseconds. They come in the
 * order of their times, so `bin` only grows. */
static void add_entry(struct books *books, char *entry, size_t *bin)
{
    int64_t time = number_read(entry, &entry);
    struct user_hours *user = user_of(books, number_read(entry, &entry));
    struct hours hours;

    user->runs += number_read(entry, &entry);
    hours.of[CPU_HOURS] = strtod(entry, &entry) / HOUR;
    hours.of[MEMORY_HOURS] = strtod(entry, &entry) / HOUR / GIB;
    hours.of[GPU_HOURS] = strtod(entry, &entry) / HOUR;
    while (*bin + 1 < books->bin_count && time >= books->bin_starts[*bin + 1])
        ++*bin;
    for (enum hours_kind kind = 0; kind < HOURS_KINDS; kind++) {
        user->total.of[kind] += hours.of[kind];
        user->bins[*bin].of[kind] += hours.of[kind];
    }
}

static int largest_first(const void *left, const void *right)
{
    static const enum hours_kind order[] = {GPU_HOURS, CPU_HOURS};
    const struct user_hours *a = left;
    const struct user_hours *b = right;

    for (size_t i = 0; i < LENGTH(order); i++) {
        double lead = a->total.of[order[i]] - b->total.of[order[i]];

        if (lead > 0 || lead < 0)
            return lead > 0 ? -1 : 1;
    }
    return a->uid < b->uid ? -1 : 1;
}

int books_read(struct books *books)
{
    size_t bin = 0;

    lay_out_bins(books);
    for (int64_t next = books->since; next < books->until;) {
        AUTO_STRINGS struct strings request = {0};
        AUTO_STRINGS struct strings answer = {0};

        items_add_number(&request, "since", next);
        items_add_number(&request, "until", books->until);
        items_add_number(&request, "goes_on", next != books->since);
        if (client_ask("usage", NULL, &request, &answer) < 0)
            return -1;

        AUTO_STRINGS struct strings entries = items_all(&answer, "entry");

        STRINGS_EACH (entry, &entries)
            add_entry(books, entry, &bin);
        next = items_number(&answer, "next", books->until);
    }
    if (books->user_count)
        qsort(books->users, books->user_count, sizeof *books->users, largest_first);
    return 0;
}

void books_free(struct books *books)
{
    for (size_t i = 0; i < books->user_count; i++) {
        free(books->users[i].name);
        free(books->users[i].bins);
    }
    free_pointer(&books->users);
    free_pointer(&books->bin_starts);
}

struct user_hours books_total(const struct books *books)
{
    struct user_hours all = {0};

    for (size_t i = 0; i < books->user_count; i++) {
        all.runs += books->users[i].runs;
        for (enum hours_kind kind = 0; kind < HOURS_KINDS; kind++)
            all.total.of[kind] += books->users[i].total.of[kind];
    }
    return all;
}
