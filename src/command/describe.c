#include "command/describe.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/units.h"
#include "cell/accounting/ledger.h"
#include "cell/blockers.h"
#include "cell/results/hold.h"
#include "resource/cgroup/cgroup.h"
#include "resource/scratch/scratch.h"

#include <inttypes.h>
#include <stdarg.h>
#include <sys/param.h>

#define TABLE_FORMAT "%-20s %-12s %-9s %-10s %s"

static char *host_scratch(const struct cell *cell)
{
    return scratch_is_visible(cell) ? scratch_path(cell) : NULL;
}

static char *main_cgroup(const struct cell *cell)
{
    return cgroup_path(
        cell, cell->cgroups.parents[HIERARCHY_UNIFIED] ? HIERARCHY_UNIFIED : HIERARCHY_FREEZER,
        NULL);
}

static struct quantity age(const struct cell *cell)
{
    if (!cell->created)
        return (struct quantity){"-"};
    return duration_format(MAX(clock_calendar() - cell->created, 0) / SECOND * SECOND);
}

/* The search reads all of /proc, so it is made only for a cell in trouble. */
static void find_blockers(const struct cell *cell, enum cell_state state, struct blockers *blockers)
{
    blockers->count = 0;
    if (state == CELL_STUCK || state == CELL_DEAD)
        blockers_find(cell, blockers);
}

static int64_t or_null(int64_t value)
{
    return value ? value : -1;
}

void describe_limits(struct json *json, const struct limits *limits)
{
    json_open(json, "limits", '{');
    json_count(json, "memory_bytes", or_null(limits->memory));
    json_ratio(json, "cpus", or_null(limits->cpu_thousandths), 1000);
    json_count(json, "pids", or_null(limits->pids));
    json_ratio(json, "time_seconds", or_null(limits->time), SECOND);
    json_count(json, "scratch_bytes", or_null(limits->scratch));
    json_count(json, "shm_bytes", or_null(limits->shm));
    json_count(json, "gpus", or_null(limits->gpus));
    json_count(json, "read_bytes_per_second", or_null(limits->read_rate));
    json_count(json, "write_bytes_per_second", or_null(limits->write_rate));
    json_close(json, '}');
}

static void json_slots(struct json *json, const struct cell *cell)
{
    AUTO_STRINGS struct strings gpus = strings_split(cell->slots.gpus ? cell->slots.gpus : "", ",");

    json_string(json, "cores", cell->slots.cores);
    json_open(json, "gpus", '[');
    STRINGS_EACH (gpu, &gpus)
        json_string(json, NULL, gpu);
    json_close(json, ']');
}

static void json_blockers(struct json *json, const struct cell *cell, enum cell_state state)
{
    struct blockers blockers;

    find_blockers(cell, state, &blockers);
    json_open(json, "holders", '[');
    for (const struct blocker *blocker = blockers.items; blocker < blockers.items + blockers.count;
         blocker++) {
        json_open(json, NULL, '{');
        json_count(json, "pid", or_null(blocker->pid));
        json_string(json, "command", blocker->pid ? blocker->command : NULL);
        json_string(json, "reason", blocker->reason);
        json_string(json, "detail", *blocker->path ? blocker->path : NULL);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void json_hold(struct json *json, const struct cell *cell)
{
    if (!cell->hold.since) {
        json_string(json, "hold", NULL);
        return;
    }
    json_open(json, "hold", '{');
    json_string(json, "reason", hold_reason(cell));
    json_count(json, "bytes", cell->hold.bytes);
    json_ratio(json, "expires", cell->hold.expiry ? cell->hold.since + cell->hold.expiry : -1,
               SECOND);
    json_close(json, '}');
}

void describe_json(struct json *json, const struct cell *cell, enum cell_state state)
{
    AUTO_FREE char *user = user_name(&cell->user);
    AUTO_FREE char *scratch = host_scratch(cell);
    AUTO_FREE char *cgroup = main_cgroup(cell);

    json_open(json, NULL, '{');
    json_string(json, "id", cell->id);
    json_string(json, "generation", cell->generation);
    json_string(json, "name", cell->title);
    json_string(json, "user", user);
    json_count(json, "uid", cell->user.uid);
    json_string(json, "state", cell_shown_state(cell, state));
    json_ratio(json, "created", or_null(cell->created), SECOND);
    json_string(json, "backend", cell->scratch.backend);
    json_string(json, "scratch", scratch);
    json_string(json, "cgroup", cgroup);
    json_count(json, "keeper_pid", or_null(cell->life.keeper.pid));
    describe_limits(json, &cell->limits);
    json_slots(json, cell);
    json_string(json, "problem", cell->life.problem);
    json_blockers(json, cell, state);
    json_hold(json, cell);
    json_bool(json, "expendable", cell->hold.since && hold_is_expendable(cell));
    ledger_json(json, &cell->account);
    json_close(json, '}');
}

void describe_table_head(void)
{
    print_line(TABLE_FORMAT, "ID", "USER", "STATE", "AGE", "SCRATCH");
}

void describe_table_row(const struct cell *cell, enum cell_state state)
{
    AUTO_FREE char *user = user_name(&cell->user);
    AUTO_FREE char *scratch = host_scratch(cell);

    print_line(TABLE_FORMAT, cell->id, user, cell_shown_state(cell, state), age(cell).text,
               scratch ? scratch : cell->scratch.backend);
}

static void print_fact(const char *label, const char *value)
{
    if (value && *value)
        print_line("%-9s%s", label, value);
}

static char *limits_as_options(const struct limits *limits)
{
    AUTO_STRINGS struct strings options = {0};

    if (limits->memory)
        strings_add(&options, text_format("--mem %s", size_format(limits->memory).text));
    if (limits->cpu_thousandths)
        strings_add(&options, text_format("--cpus %g", (double)limits->cpu_thousandths / 1000));
    if (limits->pids)
        strings_add(&options, text_format("--pids %" PRId64, limits->pids));
    if (limits->time)
        strings_add(&options, text_format("--time %s", duration_format(limits->time).text));
    if (limits->scratch)
        strings_add(&options, text_format("--scratch %s", size_format(limits->scratch).text));
    if (limits->shm)
        strings_add(&options, text_format("--shm %s", size_format(limits->shm).text));
    if (limits->gpus)
        strings_add(&options, text_format("--gpus %" PRId64, limits->gpus));
    if (limits->read_rate)
        strings_add(&options, text_format("--io-read %s", size_format(limits->read_rate).text));
    if (limits->write_rate)
        strings_add(&options, text_format("--io-write %s", size_format(limits->write_rate).text));
    return strings_join(&options, " ");
}

void describe_fully(const struct cell *cell, enum cell_state state)
{
    AUTO_FREE char *user = user_name(&cell->user);
    AUTO_FREE char *limits = limits_as_options(&cell->limits);
    AUTO_FREE char *dirs = strings_join(&cell->namespaces.dirs, ",");
    AUTO_FREE char *scratch = host_scratch(cell);
    AUTO_FREE char *cgroup = main_cgroup(cell);
    struct blockers blockers;

    print_fact("id", cell->id);
    print_fact("this run", cell->name);
    print_fact("name", cell->title);
    print_fact("user", user);
    print_fact("state", cell_shown_state(cell, state));
    print_fact("age", age(cell).text);
    print_fact("limits", limits);
    print_fact("cores", cell->slots.cores);
    print_fact("gpus", cell->slots.gpus);
    print_fact("private", cell->namespaces.mount ? dirs : NULL);
    print_fact("backend", cell->scratch.backend);
    print_fact("scratch", scratch);
    print_fact("cgroup", cgroup);
    STRINGS_EACH (item, &cell->account.steps) {
        struct ledger_entry step = ledger_read(item);
        int64_t cpu = step.usage.of[FIGURE_CPU];
        int64_t peak = step.usage.of[FIGURE_PEAK_MEMORY];

        print_line("%-9s%s: status %d after %s, CPU %s, memory %s", "step", step.command,
                   (int)step.exit_code, duration_format(step.wall).text,
                   cpu < 0 ? "-" : duration_format(cpu / 1000).text,
                   peak < 0 ? "-" : size_format(peak).text);
    }
    if (cell->hold.since)
        print_line("%-9s%s, because %s", "held", size_format(cell->hold.bytes).text,
                   hold_reason(cell));
    print_fact("problem", cell->life.problem);
    find_blockers(cell, state, &blockers);
    for (size_t i = 0; i < blockers.count; i++) {
        AUTO_FREE char *blocker = blocker_describe(&blockers.items[i]);

        print_fact("held by", blocker);
    }
}

void describe_trouble(const struct cell *cell, enum cell_state state)
{
    error_set(0, "%s",
              state == CELL_STUCK && cell->life.problem ? cell->life.problem : "it awaits a sweep");
    blockers_blame(cell);
    print_line("cell %s is %s: %s", cell->id, cell_shown_state(cell, state), error_text());
}
