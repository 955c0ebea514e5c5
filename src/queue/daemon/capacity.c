#include "queue/daemon/capacity.h"

#include "base/clock.h"
#include "base/memory.h"
#include "cell/holdings.h"
#include "linux/disk.h"
#include "linux/mount.h"
#include "linux/tool.h"
#include "queue/daemon/home.h"
#include "queue/daemon/work.h"

#include <jansson.h>
#include <sys/param.h>
#include <unistd.h>

/* For four trial cells, on a machine that may be busy booting. */
#define DOCTOR_PATIENCE (5 * MINUTE)

static const json_t *find_check(const json_t *findings, const char *name)
{
    const json_t *checks = json_object_get(findings, "checks");

    for (size_t i = 0; i < json_array_size(checks); i++)
        if (text_equal(json_string_value(json_object_get(json_array_get(checks, i), "name")), name))
            return json_array_get(checks, i);
    return NULL;
}

/* Zeros without an answer. */
static struct disk base_disk(const struct daemon *daemon)
{
    struct disk disk = {0};

    disk_look(daemon->config->base_path, &disk);
    return disk;
}

/* Only root's queue promises a fence. */
static void note_why_unfenced(struct daemon *daemon, const json_t *check)
{
    struct machine *machine = &daemon->machine;
    const char *detail = json_string_value(json_object_get(check, "detail"));

    free_pointer(&machine->unfenced);
    if (geteuid() == 0 && daemon->gpus.paths.count && !machine->enforces_gpus)
        machine->unfenced = text_copy(detail ? detail : "see `jobcell doctor`");
}

static int ask_doctor(struct daemon *daemon)
{
    struct machine *machine = &daemon->machine;
    const char *const words[] = {daemon->jobcell, "doctor",      "--json", "--only=mem",
                                 "--only=cpus",   "--only=gpus", NULL};
    AUTO_FREE char *output = NULL;

    if (tool_run(&(struct tool){words, DOCTOR_PATIENCE, &output}) < 0)
        return error_code() == ETIMEDOUT ? fail_in("cannot try out a cell")
                                         : fail("no cell can be built here; see `jobcell doctor`");

    json_auto_t *findings = json_loads(output, 0, NULL);

    machine->enforces_memory = json_is_true(json_object_get(find_check(findings, "--mem"), "ok"));
    machine->enforces_cpus = json_is_true(json_object_get(find_check(findings, "--cpus"), "ok"));
    machine->enforces_gpus = json_is_true(json_object_get(find_check(findings, "--gpus"), "ok"));
    daemon->is_measured = true;
    note_why_unfenced(daemon, find_check(findings, "--gpus"));
    daemon->gpus.is_current = false;
    gpus_review(daemon);
    return 0;
}

void capacity_review_gpus(struct daemon *daemon)
{
    const struct gpu_pool before = daemon->gpus;

    if (!gpus_review(daemon))
        return;
    daemon->gpus_have_changed = true;
    /* Whether they can be fenced is known only once there are some. */
    if (daemon->gpus.any_is_present != before.any_is_present ||
        (daemon->gpus.paths.count && !before.paths.count)) {
        daemon->is_measured = false;
        if (!daemon->trouble.reason && ask_doctor(daemon) < 0)
            trouble_begin(daemon, error_text());
    }
}

/* What jobs were using when the daemon started is the queue's too, once they have gone. */
void capacity_review(struct daemon *daemon)
{
    capacity_review_gpus(daemon);
    if (TAKE_AND_LEAVE(daemon->gpus_have_changed, false) &&
        TAKE_AND_LEAVE(daemon->has_set_aside, false))
        work_reconsider(WAIT_TOO_LARGE);
    if (!daemon->trouble.reason && !daemon->is_measured && ask_doctor(daemon) < 0)
        trouble_begin(daemon, error_text());
    if (daemon->trouble.reason)
        return;

    int64_t *scratch = &daemon->machine.capacity.of[SCRATCH];
    /* A server may hang, so it is asked only when a job depends on the answer. */
    bool looks = daemon->watches_disk &&
                 (daemon->has_set_aside || !mount_seems_remote(daemon->config->base_path));
    const struct disk disk = looks ? base_disk(daemon) : (struct disk){0};
    int64_t now_free = disk.free;

    /* What is on the root file system and is no job's is there to stay. */
    if (disk.size)
        daemon->machine.most_scratch = disk.is_root ? 0 : disk.size;
    if (looks && daemon->has_set_aside)
        now_free += holdings_add_up(daemon->config).expendable_bytes;
    if (now_free <= *scratch)
        return;
    *scratch = now_free;
    if (TAKE_AND_LEAVE(daemon->has_set_aside, false))
        work_reconsider(WAIT_TOO_LARGE);
}

int capacity_measure(struct daemon *daemon, struct amounts wanted)
{
    daemon->wanted = wanted;
    gpus_review(daemon);
    if (ask_doctor(daemon) < 0) {
        /* A queue that has jobs must be there to cancel them. It starts none until it knows. */
        if (!home_exists(daemon))
            return -1;
        trouble_begin(daemon, error_text());
        daemon->machine.enforces_memory = true;
    }

    size_t gpus = daemon->gpus.paths.count;

    if (daemon->machine.enforces_gpus && gpus && wanted.of[GPUS] > (int64_t)gpus)
        return fail("--gpus: this node has %zu", gpus);

    daemon->topology = topology_of_self();

    int64_t cpus =
        daemon->topology ? CPU_COUNT(&daemon->topology->allowed) : sysconf(_SC_NPROCESSORS_ONLN);

    const struct disk disk = daemon->is_measured ? base_disk(daemon) : (struct disk){0};
    const struct amounts present = {
        {cpus, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), 0, disk.free}};

    for (enum supply_kind kind = 0; kind < SUPPLY_KINDS; kind++)
        if (kind != GPUS)
            daemon->machine.capacity.of[kind] =
                wanted.of[kind] ? wanted.of[kind] : present.of[kind];
    daemon->watches_disk = !wanted.of[SCRATCH];
    if (daemon->watches_disk && !disk.is_root)
        daemon->machine.most_scratch = daemon->is_measured ? disk.size : INT64_MAX;
    daemon->machine.has_cores = daemon->topology && daemon->machine.capacity.of[CPUS] <= cpus;
    return 0;
}
