#include "record/fields.h"

#include "base/items.h"
#include "base/memory.h"
#include "base/units.h"

#include <stdlib.h>

const char *const state_names[] = {"starting", "live", "stopping", "dead", "stuck", "held", NULL};
static const char *const ending_names[] = {"none", "cancelled", "timeout", NULL};
static const char *const stage_out_names[] = {"none", "due", "failed", NULL};
static const char *const slot_source_names[] = {"claimed", "reserved", "external", NULL};

#define FIELD(name, kind, member)                                                                  \
    .key = (name), .type = FIELD_##kind, .offset = offsetof(struct cell, member)

/* clang-format off */
#define HOOK_FIELDS(name, kind) \
    {FIELD("hook." name, TEXT, hooks.of[kind].command)}, \
    {FIELD("hook." name ".timeout", NUMBER, hooks.of[kind].timeout)}, \
    {FIELD("hook." name ".due", FLAG, hooks.of[kind].due), .per_boot = true}
/* clang-format on */

const struct field fields[] = {
    {FIELD("id", TEXT, id)},
    {FIELD("generation", TEXT, generation)},
    {FIELD("node", TEXT, node)},
    {FIELD("machine", TEXT, machine)},
    {FIELD("boot", TEXT, boot)},
    {FIELD("rebooted", FLAG, rebooted)},
    {FIELD("state_dir", TEXT, state_dir)},
    {FIELD("base", TEXT, scratch.base)},
    {FIELD("user", TEXT, user.name)},
    {FIELD("uid", NUMBER, user.uid)},
    {FIELD("gid", NUMBER, user.gid)},
    {FIELD("created", TIME, created)},
    {FIELD("lasting", FLAG, persistent)},
    {FIELD("limit.memory", NUMBER, limits.memory)},
    {FIELD("limit.cpu", NUMBER, limits.cpu_thousandths)},
    {FIELD("limit.pids", NUMBER, limits.pids)},
    {FIELD("limit.time", NUMBER, limits.time)},
    {FIELD("limit.scratch", NUMBER, limits.scratch)},
    {FIELD("limit.shm", NUMBER, limits.shm)},
    {FIELD("limit.gpus", NUMBER, limits.gpus)},
    {FIELD("limit.read", NUMBER, limits.read_rate)},
    {FIELD("limit.write", NUMBER, limits.write_rate)},
    {FIELD("bound", FLAG, slots.bound)},
    {FIELD("device", LIST, slots.devices)},
    {FIELD("other_device", LIST, slots.others)},
    {FIELD("gpus", TEXT, slots.gpus), .per_boot = true},
    {FIELD("cores", TEXT, slots.cores), .per_boot = true},
    {FIELD("title", TEXT, title)},
    {FIELD("summary", FLAG, account.summary)},
    {FIELD("sample_interval", NUMBER, account.sample_interval)},
    {FIELD("data_dir", TEXT, account.data_dir)},
    {FIELD("history_size", NUMBER, account.history_size)},
    {FIELD("grace", NUMBER, life.grace)},
    {FIELD("kill_timeout", NUMBER, kill_timeout)},
    {FIELD("measured", FLAG, cgroups.measured)},
    {FIELD("backend", TEXT, scratch.backend)},
    {FIELD("volume_group", TEXT, scratch.volume_group)},
    {FIELD("thin_pool", TEXT, scratch.thin_pool)},
    {FIELD("overcommit", FLAG, scratch.overcommit)},
    {FIELD("background_delete", FLAG, scratch.background_delete)},
    {FIELD("dir", LIST, namespaces.dirs)},
    {FIELD("dir_conf", LIST, namespaces.dir_confs)},
    {FIELD("private_pids", FLAG, namespaces.private_pids)},
    {FIELD("pass_through", LIST, namespaces.pass_through)},
    {FIELD("required_path", LIST, namespaces.required)},
    {FIELD("session_socket", LIST, namespaces.sockets)},
    {FIELD("session_credential", LIST, namespaces.credentials)},
    {FIELD("work_dir", TEXT, namespaces.work_dir)},
    {FIELD("private_ipc", FLAG, namespaces.private_ipc)},
    {FIELD("follows_host_mounts", FLAG, namespaces.follows_host_mounts)},
    {FIELD("cgroup_parent", TEXT, cgroups.configured_parent)},
    {FIELD("start_dir", TEXT, start_dir)},
    {FIELD("environment", LIST, hooks.environment)},
    HOOK_FIELDS("init", HOOK_INIT),
    HOOK_FIELDS("clone", HOOK_CLONE),
    HOOK_FIELDS("prolog", HOOK_PROLOG),
    HOOK_FIELDS("user_prolog", HOOK_USER_PROLOG),
    HOOK_FIELDS("user_epilog", HOOK_USER_EPILOG),
    HOOK_FIELDS("epilog", HOOK_EPILOG),
    HOOK_FIELDS("clone_epilog", HOOK_CLONE_EPILOG),
    {FIELD("stage_in_path", LIST, staging.ins)},
    {FIELD("stage_out_path", LIST, staging.outs)},
    {FIELD("stage_value", LIST, staging.values)},
    {FIELD("submitted", TIME, staging.submitted)},
    {FIELD("has_other_tasks", FLAG, staging.has_other_tasks)},
    {FIELD("stage_timeout", NUMBER, staging.timeout)},
    {FIELD("keep_on_failure", FLAG, hold.on_failure)},
    {FIELD("hold_limit", NUMBER, hold.limit)},
    {FIELD("hold_expiry", NUMBER, hold.expiry)},
    {FIELD("pinned", FLAG, namespaces.pinned)},
    {FIELD("cgroup.unified", TEXT, cgroups.parents[HIERARCHY_UNIFIED]), .per_boot = true},
    {FIELD("cgroup.freezer", TEXT, cgroups.parents[HIERARCHY_FREEZER]), .per_boot = true},
    {FIELD("cgroup.cpuacct", TEXT, cgroups.parents[HIERARCHY_CPUACCT]), .per_boot = true},
    {FIELD("cgroup.memory", TEXT, cgroups.parents[HIERARCHY_MEMORY]), .per_boot = true},
    {FIELD("cgroup.cpu", TEXT, cgroups.parents[HIERARCHY_CPU]), .per_boot = true},
    {FIELD("cgroup.pids", TEXT, cgroups.parents[HIERARCHY_PIDS]), .per_boot = true},
    {FIELD("cgroup.cpuset", TEXT, cgroups.parents[HIERARCHY_CPUSET]), .per_boot = true},
    {FIELD("cgroup.blkio", TEXT, cgroups.parents[HIERARCHY_IO]), .per_boot = true},
    {FIELD("cgroup.devices", TEXT, cgroups.parents[HIERARCHY_DEVICES]), .per_boot = true},
    {FIELD("unit", TEXT, cgroups.unit), .per_boot = true},
    {FIELD("sampler", PROCESS, account.sampler), .per_boot = true},
    {FIELD("anchor", PROCESS, cgroups.anchor), .per_boot = true},
    {FIELD("holder", PROCESS, namespaces.holder), .per_boot = true},
    {FIELD("keeper", PROCESS, life.keeper), .per_boot = true},
    {FIELD("warden", PROCESS, life.warden), .per_boot = true},
    {FIELD("straggler", PROCESS, scratch.straggler), .per_boot = true},
    {FIELD("tool", PROCESS, scratch.tool), .per_boot = true},
    {FIELD("granted", FLAG, scratch.granted)},
    {FIELD("project", NUMBER, scratch.project)},
    {FIELD("volume_begun", FLAG, scratch.volume_begun)},
    {FIELD("why_in_memory", TEXT, scratch.why_in_memory)},
    {FIELD("has_aside", FLAG, cgroups.has_aside)},
    {FIELD("user_namespace", FLAG, namespaces.has_user), .per_boot = true},
    {FIELD("pid_namespace", NUMBER, namespaces.pid), .per_boot = true},
    {FIELD("mount_namespace", NUMBER, namespaces.mount), .per_boot = true},
    {FIELD("ipc_namespace", NUMBER, namespaces.ipc), .per_boot = true},
    {FIELD("mount_namespace_id", NUMBER, namespaces.mount_id), .per_boot = true},
    {FIELD("state", WORD, state), .words = state_names},
    {FIELD("ending", WORD, life.ending), .words = ending_names},
    {FIELD("kill_at", NUMBER, life.kill_at), .per_boot = true},
    {FIELD("killed", NUMBER, life.killed)},
    {FIELD("problem", TEXT, life.problem)},
    {FIELD("hung", FLAG, life.is_hung), .per_boot = true},
    {FIELD("deadline", NUMBER, life.deadline), .per_boot = true},
    {FIELD("suspended", FLAG, life.is_suspended), .per_boot = true},
    {FIELD("suspended_at", TIME, life.suspended_at)},
    {FIELD("suspended_for", TIME, life.suspended_for)},

    {FIELD("step", LIST, account.steps)},
    {FIELD("stage_out", WORD, staging.out), .words = stage_out_names},
    {FIELD("stage_out_found", LIST, staging.found)},
    {FIELD("stage_out_failed", FLAG, staging.has_failed)},
    {FIELD("stage_out_lacks_sources", FLAG, staging.lacks_only_sources)},
    {FIELD("stage_out_problem", TEXT, staging.problem)},
    {FIELD("job_output", TEXT, staging.job_output)},
    {FIELD("keep", FLAG, hold.armed)},
    {FIELD("step_failed", FLAG, hold.step_failed)},
    {FIELD("held_since", TIME, hold.since)},
    {FIELD("held_since_boot", TIME, hold.since_boot), .per_boot = true},
    {FIELD("held_bytes", NUMBER, hold.bytes)},
    {FIELD("hold_is_over", FLAG, hold.is_over)},
    {FIELD("hold_lacks_memory", FLAG, hold.lacks_memory)},
    {FIELD("hold_untold", FLAG, hold.untold)},
    {FIELD("deleting", FLAG, life.deleting)},
    {FIELD("stuck_since", NUMBER, life.stuck_since), .per_boot = true},

    {FIELD("account.started", TIME, account.started)},
    {FIELD("account.preparation", TIME, account.preparation)},
    {FIELD("account.ended", TIME, account.ended)},
    {FIELD("account.outcome", TEXT, account.outcome)},
    {FIELD("account.exit_code", TEXT, account.exit_code)},
    {FIELD("account.usage", TEXT, account.usage)},
    {FIELD("account.deleted", NUMBER, account.deleted)},
    {FIELD("account.released", TIME, account.released)},

    {FIELD("policy.overseer", TEXT, policies.overseer)},
    {FIELD("policy.stages_in_late", FLAG, policies.stages_in_late)},
    {FIELD("policy.adopts_cgroups", FLAG, policies.adopts_cgroups)},
    {FIELD("policy.cgroup_home", LIST, policies.cgroup_homes)},
    {FIELD("policy.user_owns_folders", FLAG, policies.user_owns_folders)},
    {FIELD("policy.slots", WORD, policies.slots), .words = slot_source_names},
    {FIELD("policy.gpu_numbers_variable", TEXT, policies.gpu_numbers_variable)},
    {FIELD("adoption.spared_daemon", TEXT, adoption.spared_daemon)},
    {FIELD("adoption.shared_prefix", TEXT, adoption.shared_prefix)},
    {FIELD("slurm.spans_nodes", FLAG, policies.results_may_be_elsewhere)},
    {FIELD("slurm.loaded", FLAG, staging.is_in)},
    {FIELD("slurm.unbuilt", FLAG, life.is_placeholder)},
    {FIELD("slurm.cgroup", TEXT, adoption.cgroup), .per_boot = true},
    {FIELD("slurm.adopted", LIST, adoption.items), .per_boot = true},
    {FIELD("slurm.superseded", FLAG, adoption.superseded)},
};

const size_t field_count = LENGTH(fields);

bool fields_is_annotation(const char *key)
{
    return text_after(key, "slurm") || text_after(key, "queued");
}

/* Records that say who made the cell and have no policies stand for these. */
static const struct {
    const char *annotation;
    const char *notes;
} implied_policies[] = {
    {"slurm.is_job", "policy.overseer=\"slurm\"\n"
                     "policy.stages_in_late=\"1\"\n"
                     "policy.adopts_cgroups=\"1\"\n"
                     "policy.slots=\"external\"\n"
                     "adoption.spared_daemon=\"slurmstepd\"\n"
                     "adoption.shared_prefix=\"uid_\"\n"},
    {"queued", "policy.slots=\"reserved\"\n"
               "policy.gpu_numbers_variable=\"SLURM_JOB_GPUS\"\n"},
};

const char *fields_implied_notes(const struct cell *cell)
{
    /* Each scheduler that records its policies has this one. */
    if (cell->policies.slots != SLOTS_CLAIMED)
        return "";
    for (size_t i = 0; i < LENGTH(implied_policies); i++)
        if (items_number(&cell->annotations, implied_policies[i].annotation, 0))
            return implied_policies[i].notes;
    return "";
}

void field_assign(const struct field *field, struct cell *cell, char *value)
{
    void *member = (char *)cell + field->offset;
    struct process_ref *process = member;

    switch (field->type) {
    case FIELD_TEXT:
        /* An unchanged string stays where it is, since a caller may be pointing at it. */
        if (!text_equal(*(char **)member, value))
            text_replace(member, *value ? text_copy(value) : NULL);
        break;
    case FIELD_LIST:
        strings_add(member, text_copy(value));
        break;
    case FIELD_NUMBER:
        *(int64_t *)member = strtoll(value, NULL, 10);
        break;
    case FIELD_TIME:
        *(int64_t *)member = number_read(value, NULL);
        break;
    case FIELD_FLAG:
        *(bool *)member = *value == '1';
        break;
    case FIELD_WORD:
        for (unsigned i = 0; field->words[i]; i++)
            if (text_equal(field->words[i], value))
                *(unsigned *)member = i;
        break;
    case FIELD_PROCESS:
        process->pid = strtoll(value, &value, 10);
        process->start = strtoll(value, NULL, 10);
        break;
    }
}

void fields_clear_per_boot(struct cell *cell)
{
    for (size_t i = 0; i < LENGTH(fields); i++)
        if (fields[i].per_boot && fields[i].type == FIELD_LIST)
            strings_free((void *)((char *)cell + fields[i].offset));
        else if (fields[i].per_boot)
            field_assign(&fields[i], cell, (char[]){""});
}

void fields_free(struct cell *cell)
{
    strings_free(&cell->annotations);
    for (size_t i = 0; i < LENGTH(fields); i++) {
        void *member = (char *)cell + fields[i].offset;

        if (fields[i].type == FIELD_TEXT)
            free_pointer(member);
        else if (fields[i].type == FIELD_LIST)
            strings_free(member);
    }
}
