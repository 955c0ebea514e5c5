#include "queue/daemon/gpus.h"

#include "base/memory.h"
#include "base/units.h"
#include "linux/gpu.h"
#include "queue/daemon/daemon.h"
#include "queue/model/gpu_type.h"
#include "queue/policy/placement.h"
#include "resource/slots/allocator.h"

#include <inttypes.h>
#include <string.h>

/* Or -1. */
static int64_t place_in(const struct strings *list, const char *text)
{
    for (size_t place = 0; place < list->count; place++)
        if (text_equal(list->items[place], text))
            return (int64_t)place;
    return -1;
}

static char *type_of(const struct config *config, const char *path)
{
    AUTO_FREE char *name = NULL;

    STRINGS_EACH (setting, &config->gpu_types) {
        size_t length = strcspn(setting, ":");
        AUTO_STRINGS struct strings patterns = strings_split(setting + length + 1, ",");
        AUTO_STRINGS struct strings matches = gpu_find(&patterns);

        if (strings_contain(&matches, path))
            text_replace(&name, text_copy_part(setting, length));
    }
    if (!name)
        name = gpu_model(path);
    return gpu_type_of_model(name ? name : "");
}

/* The place in the machine's list of the type of a GPU, or -1. */
static int64_t type_number(const struct daemon *daemon, int64_t gpu)
{
    if (gpu < 0 || gpu >= (int64_t)daemon->gpus.types.count)
        return -1;
    return place_in(&daemon->machine.gpu_types, daemon->gpus.types.items[gpu]);
}

static void take_stock(struct daemon *daemon)
{
    struct gpu_pool *pool = &daemon->gpus;
    struct machine *machine = &daemon->machine;
    struct amounts *capacity = &machine->capacity;

    strings_free(&pool->types);
    strings_free(&machine->gpu_types);
    memset(capacity->gpus_of_type, 0, sizeof capacity->gpus_of_type);
    for (size_t gpu = 0; gpu < pool->paths.count; gpu++) {
        char *type = type_of(daemon->config, pool->paths.items[gpu]);

        strings_add(&pool->types, type);
        if (*type && !strings_contain(&machine->gpu_types, type) &&
            machine->gpu_types.count < MOST_GPU_TYPES)
            strings_add(&machine->gpu_types, text_copy(type));
        if (type_number(daemon, (int64_t)gpu) >= 0)
            capacity->gpus_of_type[type_number(daemon, (int64_t)gpu)]++;
    }
    capacity->of[GPUS] = daemon->wanted.of[GPUS];
    if (!capacity->of[GPUS] || machine->enforces_gpus)
        capacity->of[GPUS] = (int64_t)pool->paths.count;
}

bool gpus_review(struct daemon *daemon)
{
    struct gpu_pool *pool = &daemon->gpus;
    AUTO_STRINGS struct strings all = gpu_find(&daemon->config->devices);
    AUTO_STRINGS struct strings found = {0};
    size_t wanted = (size_t)daemon->wanted.of[GPUS];

    STRINGS_EACH (path, &all)
        if ((!wanted || found.count < wanted) && !gpu_is_closed(path))
            strings_add(&found, text_copy(path));
    if (pool->is_current && strings_equal(&found, &pool->paths))
        return false;

    AUTO_STRINGS struct strings others = gpu_find_others(&found);

    strings_free(&pool->paths);
    pool->paths = strings_copy(&found);
    pool->any_is_present = found.count || others.count;
    pool->is_current = true;
    take_stock(daemon);
    return true;
}

void gpus_free(struct daemon *daemon)
{
    strings_free(&daemon->gpus.paths);
    strings_free(&daemon->gpus.types);
    strings_free(&daemon->machine.gpu_types);
}

struct strings gpus_of_job(const struct daemon *daemon, const struct job *job)
{
    AUTO_STRINGS struct strings paths = strings_split(job->gpu_paths ? job->gpu_paths : "", ",");
    struct strings numbers = {0};

    if ((int64_t)paths.count < job->share.of[GPUS])
        return strings_split(job->devices ? job->devices : "", ",");
    STRINGS_EACH (path, &paths)
        if (place_in(&daemon->gpus.paths, path) >= 0)
            strings_add(&numbers, text_format("%" PRId64, place_in(&daemon->gpus.paths, path)));
    return numbers;
}

void gpus_count_types(const struct daemon *daemon, const struct strings *numbers,
                      struct amounts *amounts)
{
    memset(amounts->gpus_of_type, 0, sizeof amounts->gpus_of_type);
    STRINGS_EACH (number, numbers) {
        int64_t type = type_number(daemon, number_read(number, NULL));

        if (type >= 0)
            amounts->gpus_of_type[type]++;
    }
}

static void choose_of_type(const struct daemon *daemon, const struct strings *taken, int type,
                           int64_t count, struct strings *chosen)
{
    AUTO_STRINGS struct strings pool = {0};
    AUTO_STRINGS struct strings some = {0};

    for (size_t gpu = 0; gpu < daemon->gpus.paths.count; gpu++)
        if (type_number(daemon, (int64_t)gpu) == type)
            strings_add(&pool, text_format("%zu", gpu));
    allocate_gpus(&pool, taken, count, &some);
    STRINGS_EACH (number, &some)
        strings_add(chosen, text_copy(number));
}

static struct strings choose_untyped(const struct daemon *daemon, const struct strings *taken,
                                     int64_t count)
{
    AUTO_STRINGS struct strings barred = strings_copy(taken);

    for (size_t gpu = 0; gpu < daemon->gpus.paths.count; gpu++)
        if (type_number(daemon, (int64_t)gpu) >= 0)
            strings_add(&barred, text_format("%zu", gpu));

    AUTO_FREE char *list = placement_choose_gpus(daemon->machine.capacity.of[GPUS], &barred, count);

    return strings_split(list ? list : "", ",");
}

void gpus_choose(const struct daemon *daemon, const struct strings *taken, struct amounts share,
                 struct job *job)
{
    AUTO_STRINGS struct strings chosen = choose_untyped(daemon, taken, amounts_untyped_gpus(share));
    AUTO_STRINGS struct strings paths = {0};

    for (int type = 0; type < MOST_GPU_TYPES; type++)
        if (share.gpus_of_type[type])
            choose_of_type(daemon, taken, type, share.gpus_of_type[type], &chosen);
    strings_sort(&chosen);
    STRINGS_EACH (number, &chosen) {
        size_t gpu = (size_t)number_read(number, NULL);

        if (gpu < daemon->gpus.paths.count)
            strings_add(&paths, text_copy(daemon->gpus.paths.items[gpu]));
    }
    text_replace(&job->devices, chosen.count ? strings_join(&chosen, ",") : NULL);
    text_replace(&job->gpu_paths, paths.count ? strings_join(&paths, ",") : NULL);
}

static char *driver_number(const struct daemon *daemon, const char *number)
{
    size_t gpu = (size_t)number_read(number, NULL);
    int64_t drivers =
        gpu < daemon->gpus.paths.count ? gpu_number(daemon->gpus.paths.items[gpu]) : -1;

    return drivers >= 0 ? text_format("%" PRId64, drivers) : text_copy(number);
}

char *gpus_as_driver_numbers(const struct daemon *daemon, const struct job *job)
{
    AUTO_STRINGS struct strings numbers = gpus_of_job(daemon, job);

    for (size_t i = 0; i < numbers.count; i++)
        text_replace(&numbers.items[i], driver_number(daemon, numbers.items[i]));
    return strings_join(&numbers, ",");
}

char *gpus_of_type(const struct daemon *daemon, const struct job *job, const char *type,
                   bool as_driver_numbers)
{
    gpu_type_set types = gpu_types_matching(&daemon->machine.gpu_types, type);
    AUTO_STRINGS struct strings numbers = gpus_of_job(daemon, job);
    AUTO_STRINGS struct strings names = {0};

    if (types == ANY_GPU_TYPE)
        return NULL;
    STRINGS_EACH (number, &numbers) {
        int64_t gpu = number_read(number, NULL);
        int64_t its_type = type_number(daemon, gpu);

        if (its_type >= 0 && types & (1U << its_type))
            strings_add(&names, as_driver_numbers ? driver_number(daemon, number)
                                                  : text_copy(daemon->gpus.paths.items[gpu]));
    }
    return strings_join(&names, ",");
}
