#include "queue/client/steps.h"

#include "base/items.h"
#include "base/memory.h"
#include "queue/steps/protocol.h"

#include <stdlib.h>

static int ask_page(const char *job, int64_t after, struct strings *page)
{
    AUTO_STRINGS struct strings details = {0};

    items_add_number(&details, "after", after);
    return client_ask("steps", job, &details, page) < 0 && !client_was_not_understood(page) ? -1
                                                                                            : 0;
}

static int each_entry(const char *job, job_visitor *visit, void *context)
{
    for (int64_t after = 0; after >= 0;) {
        AUTO_STRINGS struct strings page = {0};

        if (ask_page(job, after, &page) < 0)
            return -1;
        for (size_t first = 0, end = 1; first < page.count; first = end++) {
            while (end < page.count && !item_value(page.items[end], "step"))
                end++;
            if (item_value(page.items[first], "step"))
                visit(&(struct strings){page.items + first, end - first}, context);
        }
        after = items_number(&page, "more", -1);
    }
    return 0;
}

/* By number, after the batch step. */
struct steps {
    struct strings *items;
    size_t count;
};

static void keep(const struct strings *entry, void *context)
{
    struct steps *steps = context;
    bool is_batch = text_equal(items_text(entry, "step", NULL), "batch");
    size_t place = is_batch ? 0 : (size_t)items_number(entry, "step", 0) + 1;

    if (place > MOST_STEPS_OF_JOB || !items_text(entry, "state", NULL))
        return;
    for (; steps->count <= place; steps->count++) {
        steps->items = memory_grow(steps->items, steps->count, sizeof *steps->items);
        steps->items[steps->count] = (struct strings){0};
    }
    strings_free(&steps->items[place]);
    steps->items[place] = strings_copy(entry);
}

int client_each_step(const struct strings *job, job_visitor *visit, void *context)
{
    AUTO_FREE char *name = job_label(job);
    struct steps steps = {0};
    int result = items_text(job, "started", NULL) ? each_entry(name, keep, &steps) : 0;

    for (size_t i = 0; i < steps.count; i++) {
        if (result == 0 && steps.items[i].count)
            visit(&steps.items[i], context);
        strings_free(&steps.items[i]);
    }
    free(steps.items);
    return result;
}
