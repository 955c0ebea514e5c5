#include "record/cell.h"

#include "base/memory.h"
#include "linux/machine.h"
#include "record/format.h"

#include <unistd.h>

void cell_disown(struct cell *cell)
{
    cell->local.scratch_lock = -1;
    cell->local.mount_namespace_fd = -1;
    cell->local.ipc_namespace_fd = -1;
    cell->local.made_scratch = false;
    cell->local.may_hand_over = false;
    cell->local.subreaper = false;
    cell->local.defers_history = false;
}

struct cell *cell_new(void)
{
    struct cell *cell = memory_zeroed(sizeof *cell);

    cell->local.record_fd = -1;
    cell_disown(cell);
    return cell;
}

void cell_free(struct cell **cell)
{
    if (!*cell)
        return;
    format_free_fields(*cell);
    free_pointer(&(*cell)->local.name);
    free_pointer(&(*cell)->local.fallback);
    free_pointer(&(*cell)->local.passed_over);
    close_fd(&(*cell)->local.record_fd);
    close_fd(&(*cell)->local.scratch_lock);
    close_fd(&(*cell)->local.mount_namespace_fd);
    close_fd(&(*cell)->local.ipc_namespace_fd);
    free_pointer(cell);
}

int64_t limits_whole_cpus(const struct limits *limits)
{
    return limits->cpu_thousandths > 1000 ? (limits->cpu_thousandths + 999) / 1000 : 1;
}

const char *cell_state_name(enum cell_state state)
{
    return format_state_names[state];
}

bool cell_is_closed(const struct cell *cell)
{
    return cell->state >= CELL_STOPPING;
}

bool cell_is_handed_over(const struct cell *cell)
{
    return cell->deleting && cell->state != CELL_STUCK;
}

bool cell_is_for_other_user(const struct cell *cell)
{
    return cell->user.uid != geteuid();
}

bool cell_is_called(const struct cell *cell, const char *name)
{
    return text_equal(name, cell->id) || text_equal(name, cell->local.name);
}

bool cell_may_be_held(const struct cell *cell)
{
    return cell->keep_on_failure || cell->stage_outs.count;
}

void cell_forget_former_boot(struct cell *cell)
{
    if (!machine_boot_id() || text_equal(cell->boot, machine_boot_id()))
        return;
    format_clear_per_boot(cell);
    text_replace(&cell->boot, text_copy(machine_boot_id()));
    cell->rebooted = cell->local.reboot_is_unnoted = true;
}
