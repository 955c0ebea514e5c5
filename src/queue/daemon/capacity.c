#include "queue/daemon/capacity.h"

#include "base/clock.h"
#include "base/memory.h"
#include "linux/gpu.h"
#include "linux/mount.h"
#include "linux/tool.h"
#include "queue/store/jobs.h"

#include <jansson.h>
#include <sys/statvfs.h>
#include <unistd.h>

static const json_t *find_check(const json_t *findings, const char *name)
{
    const json_t *checks = json_object_get(findings, "checks");

    for (size_t i = 0; i < json_array_size(checks); i++)
        if (text_equal(json_string_value(json_object_get(json_array_get(checks, i), "name")), name))
            return json_array_get(checks, i);
    return NULL;
}

/* 0 without an answer. */
static int64_t free_scratch(const struct daemon *daemon)
{
    struct statvfs disk;

    return statvfs(daemon->config->base_path, &disk) < 0 ? 0
                                                         : (int64_t)(disk.f_bavail * disk.f_frsize);
}

/* What jobs were using when the daemon started is the queue's too, once they have gone. */
void capacity_review(struct daemon *daemon)
{
    int64_t *scratch = &daemon->machine.capacity.of[SCRATCH];
    /* A server may hang, so it is asked only when a job depends on the answer. */
    bool looks = daemon->watches_disk &&
                 (daemon->has_set_aside || !mount_seems_remote(daemon->config->base_path));
    int64_t now_free = looks ? free_scratch(daemon) : 0;

    if (now_free <= *scratch)
        return;
    *scratch = now_free;
    if (TAKE_AND_LEAVE(daemon->has_set_aside, false))
        jobs_drop_wait_reason(WAIT_TOO_LARGE);
}

int capacity_measure(struct daemon *daemon, struct amounts wanted)
{
    AUTO_FREE char *output = NULL;

    if (tool_run(&(struct tool){(const char *const[]){daemon->jobcell, "doctor", "--json", NULL},
                                MINUTE, &output}) < 0)
        return fail("no cell can be built here; see `jobcell doctor`");

    json_auto_t *findings = json_loads(output, 0, NULL);

    daemon->machine.enforces_memory =
        json_is_true(json_object_get(find_check(findings, "--mem"), "ok"));
    daemon->machine.enforces_cpus =
        json_is_true(json_object_get(find_check(findings, "--cpus"), "ok"));

    AUTO_STRINGS struct strings gpus = gpu_find(&daemon->config->devices);

    daemon->machine.enforces_gpus =
        json_is_true(json_object_get(find_check(findings, "--gpus"), "ok"));
    if (daemon->machine.enforces_gpus && wanted.of[GPUS] > (int64_t)gpus.count)
        return fail("--gpus: this node has %zu", gpus.count);

    daemon->topology = topology_of_self();

    int64_t cpus =
        daemon->topology ? CPU_COUNT(&daemon->topology->allowed) : sysconf(_SC_NPROCESSORS_ONLN);

    const struct amounts present = {{cpus, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
                                     (int64_t)gpus.count, free_scratch(daemon)}};

    for (enum supply_kind kind = 0; kind < SUPPLY_KINDS; kind++)
        daemon->machine.capacity.of[kind] = wanted.of[kind] ? wanted.of[kind] : present.of[kind];
    daemon->watches_disk = !wanted.of[SCRATCH];
    daemon->machine.has_cores = daemon->topology && daemon->machine.capacity.of[CPUS] <= cpus;
    return 0;
}
