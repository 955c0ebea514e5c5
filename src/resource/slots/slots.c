#include "resource/slots/slots.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "linux/cpus.h"
#include "linux/event.h"
#include "linux/gpu.h"
#include "record/record.h"
#include "record/store.h"
#include "resource/slots/allocator.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

static bool is_reserved(const struct cell *cell)
{
    return cell->policies.slots == SLOTS_RESERVED;
}

int slots_resolve(struct cell *cell, int64_t gpus, const struct config *config)
{
    /* In there the node's records are hidden, so only what the outer cell has is known to be free.
     */
    if (getenv("JOBCELL_ID") && !is_reserved(cell) &&
        ((gpus > 0 && !getenv("JOBCELL_GPUS")) || (cell->slots.bound && !getenv("JOBCELL_CORES"))))
        return fail("inside a cell, --gpus and --bind need that cell to have them too");
    /* Root's own cell is fenced only if it asks. */
    if (cell->policies.slots == SLOTS_EXTERNAL ||
        (gpus < 0 && (is_reserved(cell) || !cell_is_for_other_user(cell))))
        return 0;

    AUTO_STRINGS struct strings found = gpu_find(&config->devices);

    if (geteuid() == 0)
        cell->slots.others = gpu_find_others(&found);
    /* Inside another cell, only that one's are left. */
    STRINGS_EACH (path, &found) {
        bool is_ours = !gpu_is_closed(path);

        if (is_ours || geteuid() == 0)
            strings_add(is_ours ? &cell->slots.devices : &cell->slots.others, text_copy(path));
    }
    cell->limits.gpus = gpus < 0 ? 0 : gpus;
    if (cell->limits.gpus > (int64_t)cell->slots.devices.count)
        return fail("cannot enforce --gpus %" PRId64 ": this node has %zu%s", gpus,
                    cell->slots.devices.count, config->devices.count ? " that match Devices" : "");
    if (cell->slots.devices.count && geteuid() != 0)
        return fail(
            "cannot enforce --gpus: only root can close a device to a job; use `jobcell submit`");
    return 0;
}

bool slots_are_fenced(const struct slots *slots)
{
    return slots->devices.count || slots->others.count;
}

/* One GPU may be listed under two of its nodes. */
struct strings slots_closed_nodes(const struct slots *slots, const char *gpus)
{
    AUTO_STRINGS struct strings own = {0};
    AUTO_STRINGS struct strings rest = {0};
    struct strings closed = {0};

    STRINGS_EACH (path, &slots->devices)
        gpu_add_nodes(path, gpus && text_has_word(gpus, ",", path) ? &own : &rest);
    STRINGS_EACH (path, &slots->others)
        gpu_add_nodes(path, &rest);
    STRINGS_EACH (node, &rest)
        if (!strings_contain(&own, node) && !strings_contain(&closed, node))
            strings_add(&closed, text_copy(node));
    return closed;
}

struct claims {
    struct strings gpus;
    struct strings gpu_owners;
    cpu_set_t cpus;
    struct strings cpu_owners;
    bool some_are_coming_back;
};

static void claims_free(struct claims *claims)
{
    strings_free(&claims->gpus);
    strings_free(&claims->gpu_owners);
    strings_free(&claims->cpu_owners);
}

static void add_claims(const struct cell *other, void *context)
{
    if (!other->slots.gpus && !other->slots.cores)
        return;

    struct claims *claims = context;
    AUTO_STRINGS struct strings gpus =
        strings_split(other->slots.gpus ? other->slots.gpus : "", ",");
    cpu_set_t cpus = cpus_parse(other->slots.cores);
    bool attended = record_has_owner(other) || record_is_claimed(other);
    const char *remark = attended || other->persistent ? "" : " (dead: run jobcell sweep)";

    if (other->state == CELL_STUCK)
        remark = " (stuck)";
    STRINGS_EACH (gpu, &gpus)
        strings_add(&claims->gpus, text_copy(gpu));
    CPU_OR(&claims->cpus, &claims->cpus, &cpus);
    if (other->slots.gpus)
        strings_add(&claims->gpu_owners, text_format("%s%s", other->id, remark));
    if (other->slots.cores)
        strings_add(&claims->cpu_owners, text_format("%s%s", other->id, remark));
    claims->some_are_coming_back |= attended && other->state == CELL_STOPPING;
}

static int refuse(const char *option, int64_t wanted, int64_t spare, const struct strings *owners)
{
    AUTO_FREE char *list = strings_join(owners, ", ");

    return fail_with(EBUSY, "%s %" PRId64 ": %" PRId64 " %s free%s%s", option, wanted, spare,
                     spare == 1 ? "is" : "are", *list ? "; in use by cell " : "", list);
}

static int choose_gpus(const struct cell *cell, const struct claims *claims, char **list)
{
    AUTO_STRINGS struct strings chosen = {0};
    AUTO_STRINGS struct strings pool = {0};

    STRINGS_EACH (path, &cell->slots.devices)
        if (!cell->slots.chosen_gpus || text_has_word(cell->slots.chosen_gpus, ",", path))
            strings_add(&pool, text_copy(path));

    int64_t spare = allocate_gpus(&pool, &claims->gpus, cell->limits.gpus, &chosen);

    if (spare < cell->limits.gpus)
        return refuse("--gpus", cell->limits.gpus, spare, &claims->gpu_owners);
    *list = strings_join(&chosen, ",");
    return 0;
}

static int choose_cores(const struct cell *cell, const struct claims *claims, char **list)
{
    int64_t wanted = limits_whole_cpus(&cell->limits);
    AUTO_FREE struct topology *topology = topology_of_self();
    cpu_set_t chosen;

    if (!topology)
        return fail_in("--bind");

    int64_t spare = allocate_cpus(topology, &claims->cpus, wanted, GRAIN_CORES, &chosen);

    if (spare < wanted)
        return refuse("--bind --cpus", wanted, spare, &claims->cpu_owners);
    *list = cpus_format(&chosen);
    return 0;
}

static bool wants_cores(const struct cell *cell)
{
    return cell->slots.bound && !is_reserved(cell);
}

static int try_to_claim(struct cell *cell, bool *worth_waiting)
{
    __attribute__((cleanup(claims_free))) struct claims claims = {0};
    AUTO_CLOSE int lock = store_lock(cell);
    AUTO_FREE char *gpus = NULL;
    AUTO_FREE char *cores = text_copy_or_null(cell->slots.cores);

    if (lock < 0 || store_each_neighbour(cell, add_claims, &claims) < 0)
        return -1;
    /* Another cell has come between the scheduler's count and us. */
    *worth_waiting = claims.some_are_coming_back || is_reserved(cell);
    if ((cell->limits.gpus && choose_gpus(cell, &claims, &gpus) < 0) ||
        (wants_cores(cell) && choose_cores(cell, &claims, &cores) < 0))
        return -1;
    text_replace(&cell->slots.gpus, TAKE(gpus));
    text_replace(&cell->slots.cores, TAKE(cores));
    return record_note(cell, &cell->slots.gpus, &cell->slots.cores);
}

static int acquire(struct cell *cell)
{
    struct retry retry =
        retry_until(clock_now() + (is_reserved(cell) ? MINUTE : cell->kill_timeout));
    bool worth_waiting = false;

    if (!cell->limits.gpus && !wants_cores(cell))
        return 0;
    log_trace("cell %s: claiming its slots", cell->id);
    for (int tries = 0; try_to_claim(cell, &worth_waiting) < 0; tries++) {
        if (error_code() != EBUSY || !worth_waiting || event_interrupted())
            return -1;
        if (is_reserved(cell) && tries == 0)
            log_line("cell %s: waiting: %s", cell->id, error_text());
        if (!retry_wait(&retry))
            return -1;
    }
    return 0;
}

/* A teardown gets here only when the processes are gone and the epilogs are over. */
static int release(struct cell *cell, const struct teardown *teardown)
{
    (void)teardown;
    if (!cell->slots.gpus && !cell->slots.cores)
        return 0;
    free_pointer(&cell->slots.gpus);
    free_pointer(&cell->slots.cores);
    return record_note(cell, &cell->slots.gpus, &cell->slots.cores);
}

const struct resource slots_resource = {NULL, acquire, release};
