#include "queue/steps/order.h"

#include "base/items.h"
#include "base/memory.h"
#include "queue/steps/protocol.h"

#include <string.h>
#include <unistd.h>

/* Its pointer, and the least that malloc takes. */
#define ITEM_OVERHEAD 40

void order_write(const struct order *order, struct strings *items)
{
    items_add(items, "book", order->book);
    items_add_number(items, "whole_cpus", order->whole.cpus);
    items_add_number(items, "whole_memory", order->whole.memory);
    items_add_number(items, "whole_gpus", order->whole.gpus);
    items_add(items, "gpu_numbers", order->gpu_numbers);
    items_add(items, "suitable_gpus", order->suitable_gpus);
    items_add_number(items, "enforces_memory", order->enforces_memory);
}

void order_write_demand(const struct step_demand *demand, struct strings *request)
{
    items_add_number(request, "cpus", demand->portion.cpus);
    items_add_number(request, "memory", demand->portion.memory);
    items_add_number(request, "gpus", demand->portion.gpus);
    items_add_number(request, "memory_per_cpu", demand->memory_per_cpu);
    items_add_number(request, "exact", demand->is_exact);
    items_add_number(request, "overlap", demand->overlaps);
}

static struct step_demand read_demand(const struct strings *request)
{
    return (struct step_demand){
        .portion = {items_number(request, "cpus", 1), items_number(request, "memory", -1),
                    items_number(request, "gpus", -1)},
        .memory_per_cpu = items_number(request, "memory_per_cpu", -1),
        .is_exact = items_number(request, "exact", false),
        .overlaps = items_number(request, "overlap", false),
    };
}

static size_t size_in_memory(const struct strings *items)
{
    size_t size = 0;

    STRINGS_EACH (item, items)
        size += strlen(item) + ITEM_OVERHEAD;
    return size;
}

int order_read(struct order *order)
{
    AUTO_STRINGS struct strings items = {0};
    AUTO_CLOSE int request = STEP_REQUEST_FD;

    if (spec_receive_items(STDIN_FILENO, &items) < 0 ||
        spec_receive_items(request, &order->request) < 0 || spec_read(&items, &order->job) < 0)
        return -1;
    order->book = text_copy(items_text(&items, "book", ""));
    order->whole = (struct portion){items_number(&items, "whole_cpus", 0),
                                    items_number(&items, "whole_memory", 0),
                                    items_number(&items, "whole_gpus", 0)};
    order->gpu_numbers = text_copy_or_null(items_text(&items, "gpu_numbers", NULL));
    order->suitable_gpus = text_copy_or_null(items_text(&items, "suitable_gpus", NULL));
    order->enforces_memory = items_number(&items, "enforces_memory", false);
    order->size = size_in_memory(&items) + size_in_memory(&order->request);
    order->demand = read_demand(&order->request);
    return items_text(&order->request, "argument", NULL) ? 0 : fail("a step needs a command");
}

void order_free(struct order *order)
{
    spec_free(&order->job);
    free_pointer(&order->book);
    free_pointer(&order->gpu_numbers);
    free_pointer(&order->suitable_gpus);
    strings_free(&order->request);
}
