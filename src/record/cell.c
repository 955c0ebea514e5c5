#include "record/cell.h"

#include "base/clock.h"
#include "base/memory.h"
#include "linux/machine.h"
#include "record/fields.h"

#include <sys/param.h>
#include <unistd.h>

void cell_disown(struct cell *cell)
{
    cell->scratch.lock = -1;
    cell->namespaces.mount_fd = -1;
    cell->namespaces.ipc_fd = -1;
    cell->scratch.we_made_it = false;
    cell->life.we_are_subreaper = false;
}

struct cell *cell_new(void)
{
    struct cell *cell = memory_zeroed(sizeof *cell);

    cell->file.fd = -1;
    cell_disown(cell);
    return cell;
}

void cell_free(struct cell **cell)
{
    if (!*cell)
        return;
    fields_free(*cell);
    free_pointer(&(*cell)->name);
    free_pointer(&(*cell)->namespaces.fallback);
    strings_free(&(*cell)->namespaces.stand_ins);
    free_pointer(&(*cell)->scratch.passed_over);
    strings_free(&(*cell)->cgroups.job_patterns);
    close_fd(&(*cell)->file.fd);
    close_fd(&(*cell)->scratch.lock);
    close_fd(&(*cell)->namespaces.mount_fd);
    close_fd(&(*cell)->namespaces.ipc_fd);
    free_pointer(cell);
}

struct policies policies_copy(const struct policies *policies)
{
    struct policies copy = *policies;

    copy.overseer = text_copy_or_null(policies->overseer);
    copy.cgroup_homes = strings_copy(&policies->cgroup_homes);
    copy.gpu_numbers_variable = text_copy_or_null(policies->gpu_numbers_variable);
    return copy;
}

int64_t limits_whole_cpus(const struct limits *limits)
{
    return limits->cpu_thousandths > 1000 ? (limits->cpu_thousandths + 999) / 1000 : 1;
}

const char *cell_state_name(enum cell_state state)
{
    return state_names[state];
}

const char *cell_shown_state(const struct cell *cell, enum cell_state state)
{
    return state == CELL_LIVE && cell->life.is_hung ? "hung" : cell_state_name(state);
}

bool cell_is_closed(const struct cell *cell)
{
    return cell->state >= CELL_STOPPING;
}

bool cell_is_handed_over(const struct cell *cell)
{
    return cell->life.deleting && cell->state != CELL_STUCK;
}

bool cell_is_for_other_user(const struct cell *cell)
{
    return cell->user.uid != geteuid();
}

bool cell_is_called(const struct cell *cell, const char *name)
{
    return text_equal(name, cell->id) || text_equal(name, cell->name);
}

bool cell_may_be_held(const struct cell *cell)
{
    return cell->hold.on_failure || cell->staging.outs.count;
}

void cell_forget_former_boot(struct cell *cell)
{
    if (!machine_boot_id() || text_equal(cell->boot, machine_boot_id()))
        return;
    fields_clear_per_boot(cell);
    text_replace(&cell->boot, text_copy(machine_boot_id()));
    cell->rebooted = cell->file.reboot_is_unnoted = true;
}

int64_t cell_time_suspended(const struct cell *cell)
{
    const struct life *life = &cell->life;
    int64_t end = cell->account.ended ? cell->account.ended : clock_calendar();

    return life->suspended_for + (life->suspended_at ? MAX(end - life->suspended_at, 0) : 0);
}

int64_t cell_time_run(const struct cell *cell)
{
    const struct account *account = &cell->account;
    int64_t end = account->ended ? account->ended : clock_calendar();

    return account->started ? MAX(end - account->started - cell_time_suspended(cell), 0) : 0;
}
