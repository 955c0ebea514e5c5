/* Each answer comes from building a real cell and tearing it down, so it cannot disagree with
 * what `run` does. */
#include "base/memory.h"
#include "base/units.h"
#include "cell/fitness.h"
#include "cell/holdings.h"
#include "cell/life.h"
#include "cell/sweep.h"
#include "cli/ageing.h"
#include "cli/commands.h"
#include "command/describe.h"
#include "command/options.h"
#include "linux/disk.h"
#include "resource/cgroup/cgroup.h"
#include "slurm/command.h"
#include "slurm/conf.h"
#include "slurm/gres_lines.h"
#include "slurm/settings.h"

#include <string.h>
#include <unistd.h>

#define DELEGATE                                                                                   \
    "run as root, or have the controller delegated: under systemd with cgroup v2, put "            \
    "'Delegate=memory cpu pids io' in a drop-in for user@.service and log in again"
#define ENABLE "mount the controller's cgroup, or set CgroupParent to an empty cgroup that has it"
#define ALLOW_NAMESPACES                                                                           \
    "allow user namespaces: sysctl user.max_user_namespaces=15000, and on Ubuntu "                 \
    "load jobcell's AppArmor profile; in a container, grant CAP_SYS_ADMIN"

struct probe {
    const char *name;
    struct limits limits;
    /* What the cell shows, or NULL and an error if that is not enough. */
    char *(*inspect)(const struct cell *cell);
    const char *fix;
    const char *fix_for_root;
    char *(*review)(const struct config *config); /* instead of `inspect`, with no cell */
};

static char *inspect_folders(const struct cell *cell)
{
    return text_format("scratch in %s, records in %s", cell->scratch.base, cell->state_dir);
}

static char *inspect_ageing(const struct cell *cell)
{
    AUTO_FREE char *rule = ageing_rule_over(cell->scratch.base);

    if (!rule)
        return text_format("nothing deletes old files in %s", cell->scratch.base);
    error_set(0, "systemd-tmpfiles deletes old files in %s, by the rule '%s'", cell->scratch.base,
              rule);
    return NULL;
}

static char *inspect_namespaces(const struct cell *cell)
{
    AUTO_FREE char *dirs = strings_join(&cell->namespaces.dirs, ", ");

    if (cell->namespaces.fallback) {
        error_set(0, "only TMPDIR is cleaned: %s", cell->namespaces.fallback);
        return NULL;
    }
    return text_format("private %s%s%s", dirs, cell->namespaces.private_ipc ? ", IPC" : "",
                       cell->namespaces.has_user ? ", in a user namespace" : "");
}

static char *inspect_tracking(const struct cell *cell)
{
    if (cgroup_tracks(cell))
        return text_format("cgroup %s%s", cell->cgroups.parents[HIERARCHY_UNIFIED] ? "v2" : "v1",
                           cell->cgroups.is_in_scope ? ", in a systemd scope" : "");
    if (cell->namespaces.pid)
        return text_copy("PID namespace");
    error_set(0, "only a subreaper: if both supervisors are killed, a process can escape");
    return NULL;
}

static char *inspect_controller(const struct cell *cell)
{
    enum hierarchy controller = HIERARCHY_PIDS;

    if (cell->limits.memory)
        controller = HIERARCHY_MEMORY;
    else if (cell->limits.cpu_thousandths)
        controller = HIERARCHY_CPU;
    else if (!cell->limits.pids)
        controller = HIERARCHY_IO;
    return text_format("cgroup %s", cell->cgroups.parents[controller] ? "v1" : "v2");
}

static char *inspect_backend(const struct cell *cell)
{
    const char *others = cell->scratch.passed_over;

    if (cell->limits.shm)
        return text_copy("a tmpfs");
    if (!others)
        return text_format("the %s back end, as configured", cell->scratch.backend);
    return text_format("the %s back end%s%s", cell->scratch.backend, *others ? "; " : "", others);
}

static char *inspect_gpus(const struct cell *cell)
{
    AUTO_FREE char *devices = strings_join(&cell->slots.devices, ", ");

    if (!cell->slots.devices.count && cell->slots.others.count)
        return text_copy("none can be handed out yet, and all are closed");
    if (!cell->slots.devices.count) {
        error_set(0, "this node has none");
        return NULL;
    }
    return text_format("%s, closed by %s", devices,
                       cell->cgroups.parents[HIERARCHY_DEVICES] ? "cgroup v1" : "BPF");
}

static char *review_space(const struct config *config)
{
    struct disk disk;

    if (fitness_check(config) < 0 || disk_look(config->base_path, &disk) < 0)
        return NULL;

    const struct held_total total = holdings_add_up(config);
    AUTO_FREE char *held = holdings_describe(&total);

    return text_format("%s of %s free; %s", size_format(disk.free).text,
                       size_format(disk.size).text, held);
}

static char *review_gres(const struct config *config)
{
    AUTO_STRINGS struct strings slurm_conf = {0};
    AUTO_STRINGS struct strings lines = {0};

    slurm_conf_read(&slurm_conf);
    return gres_lines_add(config, &slurm_conf, &lines) < 0 ? NULL : strings_join(&lines, "; ");
}

static const struct probe probes[] = {
    {"cells", {0}, inspect_folders, "set BasePath and StateDir to folders of your own", NULL},
    {"namespaces", {0}, inspect_namespaces, ALLOW_NAMESPACES, NULL},
    {"kill", {0}, inspect_tracking, ALLOW_NAMESPACES, NULL},
    {"ageing",
     {0},
     inspect_ageing,
     "put 'x' and the base folder on a line in /etc/tmpfiles.d/jobcell-base.conf",
     NULL},
    {"--mem", {.memory = 64 * MIB}, inspect_controller, DELEGATE, ENABLE},
    {"--cpus", {.cpu_thousandths = 100}, inspect_controller, DELEGATE, ENABLE},
    {"--pids", {.pids = 64}, inspect_controller, DELEGATE, ENABLE},
    {"--io-read", {.read_rate = GIB}, inspect_controller, DELEGATE, ENABLE},
    {"--io-write",
     {.write_rate = GIB},
     inspect_controller,
     DELEGATE,
     "use cgroup v2, with the io controller"},
    {"--gpus",
     {0},
     inspect_gpus,
     "use the machine's queue",
     "load the driver, or name them in Devices"},
    {"--shm", {.shm = 64 * MIB}, inspect_backend, ALLOW_NAMESPACES, NULL},
    {"--scratch",
     {.scratch = 64 * MIB},
     inspect_backend,
     ALLOW_NAMESPACES,
     "mend that, or set Backend to another"},
};

/* These say something also where no cell can be built. */
static const struct probe space_probe = {
    "space", .fix = "mend that; the node takes jobs again by itself", .review = review_space};
static const struct probe gres_probe = {"ScratchGres", .fix = "mend that, or unset it",
                                        .review = review_gres};

struct examination {
    const struct probe *probe;
    char *finding;
};

static int examine(const struct cell *cell, void *context)
{
    struct examination *examination = context;

    examination->finding = examination->probe->inspect(cell);
    return examination->finding ? 0 : -1;
}

static char *try_probe(const struct probe *probe, const struct config *config)
{
    struct request request = REQUEST_DEFAULTS;
    struct examination examination = {probe};
    struct config lenient = *config;

    if (probe->review)
        return probe->review(config);
    request.limits = probe->limits;
    request.skips_hooks = true;
    /* It takes none, so that it works while they are in use. */
    if (probe->inspect == inspect_gpus)
        request.gpus = 0;
    /* The same for scratch that is promised. */
    lenient.overcommit = true;
    if (fitness_try(&request, &lenient, examine, &examination) < 0)
        free_pointer(&examination.finding);
    return examination.finding;
}

static bool print_probe(const struct probe *probe, const struct invocation *invocation,
                        struct json *json)
{
    AUTO_FREE char *finding = try_probe(probe, &invocation->config);
    const char *fix = geteuid() == 0 && probe->fix_for_root ? probe->fix_for_root : probe->fix;
    char *pointer_to_us = strstr(error_current()->text, "; see `jobcell doctor`");

    if (pointer_to_us)
        *pointer_to_us = '\0';
    if (invocation->json) {
        json_open(json, NULL, '{');
        json_string(json, "name", probe->name);
        json_bool(json, "ok", finding);
        json_string(json, "detail", finding ? finding : error_text());
        json_string(json, "fix", finding ? NULL : fix);
        json_close(json, '}');
    } else {
        print_line("%-3s %-11s %s", finding ? "ok" : "NO", probe->name,
                   finding ? finding : error_text());
        if (!finding)
            print_line("%-15s fix: %s", "", fix);
    }
    return finding;
}

/* Its name without the dashes. */
static const char *short_name(const struct probe *probe)
{
    return probe->name + strspn(probe->name, "-");
}

static int check_probe_name(const char *name)
{
    struct suggestion suggestion = {name};

    for (size_t i = 0; i < LENGTH(probes); i++) {
        if (text_equal(short_name(&probes[i]), name))
            return 0;
        suggestion_offer(&suggestion, short_name(&probes[i]));
    }
    error_set(0, "there is no check '%.40s'", name);
    return suggestion_advise(&suggestion, "");
}

static bool is_wanted(const struct probe *probe, const struct invocation *invocation)
{
    return !invocation->only.count || strings_contain(&invocation->only, short_name(probe));
}

static int doctor(const struct invocation *invocation)
{
    struct json json = {.out = stdout};

    if (invocation->slurm)
        return doctor_slurm(invocation);
    if (invocation->fix || invocation->count) {
        error_set(0, "%s goes with --slurm", invocation->fix ? "--fix" : "--count");
        return command_fail(EXIT_USAGE);
    }

    if (invocation->json) {
        json_open(&json, NULL, '{');
        json_string(&json, "node", invocation->config.node);
        json_open(&json, "checks", '[');
    }

    bool usable = print_probe(&probes[0], invocation, &json);

    for (size_t i = 1; usable && i < LENGTH(probes); i++)
        if (is_wanted(&probes[i], invocation))
            print_probe(&probes[i], invocation, &json);
    print_probe(&space_probe, invocation, &json);
    if (invocation->config.scratch_gres)
        print_probe(&gres_probe, invocation, &json);
    if (invocation->json) {
        json_close(&json, ']');
        json_bool(&json, "ok", usable);
        json_close(&json, '}');
    }
    return usable ? EXIT_DONE : EXIT_NOT_DONE;
}

static const struct setting options[] = {
    {OPTION("only", VALUE_REPEATED, only), .check = check_probe_name, .argument = "CHECK",
     .help = "beside a plain cell, try only this, such as mem or gpus; may be repeated"},
    {OPTION("slurm", VALUE_FLAG, slurm),
     .help = "instead, list what Slurm has leaked on this node"},
    {OPTION("fix", VALUE_FLAG, fix), .help = "and remove it, for jobs that are proven to be over"},
    {OPTION("count", VALUE_FLAG, count), .help = "print only how many of each kind have leaked"},
    {0},
};

const struct command doctor_command = {
    .name = "doctor",
    .synopsis = "[--json] [--only CHECK]... [--slurm [--fix | --count]]",
    .summary = "Say what this node can enforce, what it cannot, and how to fix that",
    .options = {json_options, options},
    .load_slurms_config = slurm_config_discover_in_use,
    .main = doctor,
};
