#include "queue/daemon/capacity.h"

#include "base/clock.h"
#include "base/memory.h"
#include "linux/gpu.h"
#include "linux/tool.h"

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

int capacity_measure(struct daemon *daemon, struct amounts wanted)
{
    AUTO_FREE char *output = NULL;
    struct statvfs disk = {0};

    if (tool_run(&(struct tool){(const char *const[]){daemon->jobcell, "doctor", "--json", NULL},
                                MINUTE, &output}) < 0)
        return fail("no cell can be built here; see `jobcell doctor`");

    json_auto_t *findings = json_loads(output, 0, NULL);

    daemon->machine.enforces_memory =
        json_is_true(json_object_get(find_check(findings, "--mem"), "ok"));
    daemon->machine.enforces_cpus =
        json_is_true(json_object_get(find_check(findings, "--cpus"), "ok"));
    statvfs(daemon->config->base_path, &disk);

    AUTO_STRINGS struct strings gpus = gpu_find(&daemon->config->devices);

    daemon->machine.enforces_gpus =
        json_is_true(json_object_get(find_check(findings, "--gpus"), "ok"));
    if (daemon->machine.enforces_gpus && wanted.of[GPUS] > (int64_t)gpus.count)
        return fail("--gpus: this node has %zu", gpus.count);

    daemon->topology = topology_of_self();

    int64_t cpus =
        daemon->topology ? CPU_COUNT(&daemon->topology->allowed) : sysconf(_SC_NPROCESSORS_ONLN);

    const struct amounts present = {{cpus, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
                                     (int64_t)gpus.count,
                                     (int64_t)(disk.f_bavail * disk.f_frsize)}};

    for (enum supply_kind kind = 0; kind < SUPPLY_KINDS; kind++)
        daemon->machine.capacity.of[kind] = wanted.of[kind] ? wanted.of[kind] : present.of[kind];
    daemon->machine.has_cores = daemon->topology && daemon->machine.capacity.of[CPUS] <= cpus;
    return 0;
}
