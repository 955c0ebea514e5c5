#include "queue/daemon/placement.h"

#include "base/memory.h"

#include <hwloc.h>
#include <stdlib.h>
#include <unistd.h>

static hwloc_topology_t topology;
static hwloc_bitmap_t allowed;

int64_t placement_open(void)
{
    /* They look for GPUs and displays, slowly. */
    setenv("HWLOC_PLUGINS_PATH", "", 0);
    allowed = memory_checked(hwloc_bitmap_alloc());
    if (hwloc_topology_init(&topology) < 0 || hwloc_topology_load(topology) < 0 ||
        hwloc_get_cpubind(topology, allowed, HWLOC_CPUBIND_PROCESS) < 0) {
        hwloc_bitmap_zero(allowed);
        return sysconf(_SC_NPROCESSORS_ONLN);
    }
    return hwloc_bitmap_weight(allowed);
}

void placement_close(void)
{
    if (topology)
        hwloc_topology_destroy(TAKE(topology));
    hwloc_bitmap_free(TAKE(allowed));
}

static void strike(hwloc_bitmap_t spare, const char *list)
{
    for (char *end = NULL; list && *list; list = end + (*end == ','))
        hwloc_bitmap_clr(spare, (unsigned)strtoul(list, &end, 10));
}

/* The smallest part of the machine that has room, and of those the fullest. */
static hwloc_obj_t tightest_fit(hwloc_const_bitmap_t spare, int64_t count)
{
    hwloc_bitmap_t inside = memory_checked(hwloc_bitmap_alloc());
    hwloc_obj_t best = NULL;
    int least = 0;

    for (int depth = hwloc_topology_get_depth(topology); !best && depth-- > 0;) {
        for (hwloc_obj_t part = NULL;
             (part = hwloc_get_next_obj_by_depth(topology, depth, part));) {
            hwloc_bitmap_and(inside, spare, part->cpuset);

            int room = hwloc_bitmap_weight(inside);

            if (room >= count && (!best || room < least)) {
                best = part;
                least = room;
            }
        }
    }
    hwloc_bitmap_free(inside);
    return best;
}

static char *choose_cores(hwloc_const_bitmap_t spare, int64_t count)
{
    hwloc_obj_t part = tightest_fit(spare, count);
    AUTO_STRINGS struct strings numbers = {0};

    for (hwloc_obj_t cpu = NULL; part && (int64_t)numbers.count < count &&
                                 (cpu = hwloc_get_next_obj_inside_cpuset_by_type(
                                      topology, part->cpuset, HWLOC_OBJ_PU, cpu));)
        if (hwloc_bitmap_isset(spare, cpu->os_index))
            strings_add(&numbers, text_format("%u", cpu->os_index));
    return numbers.count ? strings_join(&numbers, ",") : NULL;
}

static char *choose_devices(hwloc_const_bitmap_t spare, int64_t count)
{
    AUTO_STRINGS struct strings numbers = {0};

    for (int device = -1; (int64_t)numbers.count < count;) {
        device = hwloc_bitmap_next(spare, device);
        strings_add(&numbers, text_format("%d", device));
    }
    return count ? strings_join(&numbers, ",") : NULL;
}

void placement_choose(const struct daemon *daemon, struct run *run)
{
    hwloc_bitmap_t cores = memory_checked(hwloc_bitmap_dup(allowed));
    hwloc_bitmap_t devices = memory_checked(hwloc_bitmap_alloc_full());

    for (size_t i = 0; i < daemon->run_count; i++) {
        if (!daemon->runs[i].is_over) {
            strike(cores, daemon->runs[i].cores);
            strike(devices, daemon->runs[i].devices);
        }
    }
    for (unsigned cpu = 0; daemon->outside.of[CPUS] && cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &daemon->outside_cores))
            hwloc_bitmap_clr(cores, cpu);
    if (daemon->has_cores)
        run->cores = choose_cores(cores, run->share.of[CPUS]);
    run->devices = choose_devices(devices, run->share.of[GPUS]);
    hwloc_bitmap_free(cores);
    hwloc_bitmap_free(devices);
}
