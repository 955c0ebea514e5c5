#include "metrics/disclosure.h"

#include "base/file.h"
#include "base/items.h"
#include "base/memory.h"
#include "job/attachment.h"
#include "queue/client/client.h"
#include "queue/client/connection.h"
#include "record/format.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* Twice the largest HistorySize. */
#define LARGEST_DISCLOSURE ((size_t)2 << 30)

static void write_item(const char *key, const char *value)
{
    if (value)
        printf("%s=%s%c", key, value, '\0');
}

void disclosure_write(const struct disclosed *one)
{
    struct cell shown = *one->cell;

    /* The administrator's are nobody else's business. */
    shown.hooks = (struct hooks){0};

    AUTO_FREE char *usage = usage_format(&one->usage);
    AUTO_FREE char *rates = usage_format(&one->rates);
    AUTO_FREE char *record = format_cell(&shown);

    write_item("state", one->state);
    write_item("usage", usage);
    write_item("rates", rates);
    write_item("samples", one->samples);
    write_item("record", record);
}

void disclosure_end(const char *complaint)
{
    write_item("end", complaint ? complaint : "");
}

bool disclosure_is_possible(const struct config *config)
{
    return connection_is_to_another_user(config);
}

/* Returns the end from which to read. */
static int send_inquiry(const struct inquiry *inquiry)
{
    AUTO_ATTACHMENT struct attachment attachment = NO_ATTACHMENT;
    AUTO_STRINGS struct strings request = {0};
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail_errno("cannot make a pipe");

    AUTO_CLOSE int from = ends[0];
    AUTO_CLOSE int to = ends[1];

    items_add(&request, "subject", inquiry->subject);
    items_add(&request, "cell", inquiry->cell);
    items_add_number(&request, "most", inquiry->most);
    items_add_number(&request, "interval", inquiry->interval);
    if (attachment_open(&attachment, (const int[]){to, to, to}) < 0 ||
        client_ask_for_figures(&request, attachment.far) < 0)
        return -1;
    return TAKE_FD(from);
}

static int add_cell(const struct strings *items, struct disclosure *disclosure)
{
    const char *record = items_text(items, "record", "");
    AUTO_CELL struct cell *cell = cell_new();

    if (format_parse(record, strlen(record), cell) < 0)
        return -1;
    disclosure->items =
        memory_grow(disclosure->items, disclosure->count, sizeof *disclosure->items);
    disclosure->items[disclosure->count++] = (struct disclosed){
        .cell = TAKE(cell),
        .state = text_copy_or_null(items_text(items, "state", NULL)),
        .usage = usage_parse(items_text(items, "usage", NULL)),
        .rates = usage_parse(items_text(items, "rates", NULL)),
        .samples = text_copy_or_null(items_text(items, "samples", NULL)),
    };
    return 0;
}

static int read_answer(int fd, struct disclosure *disclosure)
{
    size_t length = 0;
    AUTO_FREE char *bytes = file_read_fd(fd, "the answer", LARGEST_DISCLOSURE, &length);

    if (!bytes)
        return -1;

    AUTO_STRINGS struct strings items = items_unpack(bytes, length);
    const char *complaint = items_text(&items, "end", "the answer is cut short");

    for (size_t first = 0, last = 0; last < items.count; last++) {
        if (!item_value(items.items[last], "record"))
            continue;
        if (add_cell(&(struct strings){items.items + first, last + 1 - first}, disclosure) < 0)
            return -1;
        first = last + 1;
    }
    return *complaint ? fail("%s", complaint) : 0;
}

int disclosure_ask(const struct config *config, const struct inquiry *inquiry,
                   struct disclosure *disclosure)
{
    if (!disclosure_is_possible(config))
        return 0;

    AUTO_CLOSE int fd = send_inquiry(inquiry);

    if (fd < 0 || read_answer(fd, disclosure) < 0)
        return fail_in("cannot see your jobs in the machine's queue");
    return 0;
}

void disclosure_free(struct disclosure *disclosure)
{
    for (size_t i = 0; i < disclosure->count; i++) {
        cell_free(&disclosure->items[i].cell);
        free_pointer(&disclosure->items[i].state);
        free_pointer(&disclosure->items[i].samples);
    }
    free_pointer(&disclosure->items);
    disclosure->count = 0;
}
