#include "record/format.h"

#include "base/memory.h"
#include "base/units.h"
#include "config/config.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define END_OF_HEAD "\nend\n"

const char *const format_state_names[] = {"starting", "live", "stopping", "dead",
                                          "stuck",    "held", NULL};
static const char *const ending_names[] = {"none", "cancelled", "timeout", NULL};

static const char *const stage_out_names[] = {"none", "due", "failed", NULL};

enum field_type {
    TEXT,
    LIST,
    NUMBER,
    TIME, /* a number that reports add and subtract */
    FLAG,
    WORD,
    PROCESS
};

struct field {
    const char *key;
    enum field_type type;
    size_t offset;
    const char *const *words;
    bool per_boot; /* means nothing after a reboot */
};

#define FIELD(name, kind, member)                                                                  \
    .key = (name), .type = (kind), .offset = offsetof(struct cell, member)

/* clang-format off */
#define HOOK_FIELDS(name, kind) \
    {FIELD("hook." name, TEXT, hooks[kind].command)}, \
    {FIELD("hook." name ".timeout", NUMBER, hooks[kind].timeout)}, \
    {FIELD("hook." name ".due", FLAG, hooks[kind].due), .per_boot = true}
/* clang-format on */

static const struct field fields[] = {
    {FIELD("id", TEXT, id)},
    {FIELD("generation", TEXT, generation)},
    {FIELD("node", TEXT, node)},
    {FIELD("machine", TEXT, machine)},
    {FIELD("boot", TEXT, boot)},
    {FIELD("rebooted", FLAG, rebooted)},
    {FIELD("state_dir", TEXT, state_dir)},
    {FIELD("base", TEXT, base)},
    {FIELD("user", TEXT, user.name)},
    {FIELD("uid", NUMBER, user.uid)},
    {FIELD("gid", NUMBER, user.gid)},
    {FIELD("created", TIME, created)},
    {FIELD("lasting", FLAG, lasting)},
    {FIELD("queued", FLAG, queued)},
    {FIELD("limit.memory", NUMBER, limits.memory)},
    {FIELD("limit.cpu", NUMBER, limits.cpu_thousandths)},
    {FIELD("limit.pids", NUMBER, limits.pids)},
    {FIELD("limit.time", NUMBER, limits.time)},
    {FIELD("limit.scratch", NUMBER, limits.scratch)},
    {FIELD("limit.shm", NUMBER, limits.shm)},
    {FIELD("limit.gpus", NUMBER, limits.gpus)},
    {FIELD("limit.read", NUMBER, limits.read_rate)},
    {FIELD("limit.write", NUMBER, limits.write_rate)},
    {FIELD("bound", FLAG, bound)},
    {FIELD("device", LIST, devices)},
    {FIELD("gpus", TEXT, gpus), .per_boot = true},
    {FIELD("cores", TEXT, cores), .per_boot = true},
    {FIELD("title", TEXT, title)},
    {FIELD("summary", FLAG, summary)},
    {FIELD("sample_interval", NUMBER, sample_interval)},
    {FIELD("data_dir", TEXT, data_dir)},
    {FIELD("history_size", NUMBER, history_size)},
    {FIELD("grace", NUMBER, grace)},
    {FIELD("kill_timeout", NUMBER, kill_timeout)},
    {FIELD("measured", FLAG, measured)},
    {FIELD("backend", TEXT, backend)},
    {FIELD("volume_group", TEXT, volume_group)},
    {FIELD("thin_pool", TEXT, thin_pool)},
    {FIELD("overcommit", FLAG, overcommit)},
    {FIELD("background_delete", FLAG, background_delete)},
    {FIELD("dir", LIST, dirs)},
    {FIELD("pass_through", LIST, pass_through)},
    {FIELD("work_dir", TEXT, work_dir)},
    {FIELD("private_ipc", FLAG, private_ipc)},
    {FIELD("follows_host_mounts", FLAG, follows_host_mounts)},
    {FIELD("cgroup_parent", TEXT, cgroup_parent)},
    {FIELD("start_dir", TEXT, start_dir)},
    {FIELD("environment", LIST, environment)},
    HOOK_FIELDS("init", HOOK_INIT),
    HOOK_FIELDS("clone", HOOK_CLONE),
    HOOK_FIELDS("prolog", HOOK_PROLOG),
    HOOK_FIELDS("user_prolog", HOOK_USER_PROLOG),
    HOOK_FIELDS("user_epilog", HOOK_USER_EPILOG),
    HOOK_FIELDS("epilog", HOOK_EPILOG),
    HOOK_FIELDS("clone_epilog", HOOK_CLONE_EPILOG),
    {FIELD("slurm_conf", TEXT, slurm_conf)},
    {FIELD("stage_in_path", LIST, stage_ins)},
    {FIELD("stage_out_path", LIST, stage_outs)},
    {FIELD("stage_timeout", NUMBER, stage_timeout)},
    {FIELD("keep_on_failure", FLAG, keep_on_failure)},
    {FIELD("hold_limit", NUMBER, hold_limit)},
    {FIELD("hold_expiry", NUMBER, hold_expiry)},
    {FIELD("pinned", FLAG, pinned)},
    {FIELD("cgroup.unified", TEXT, cgroup_parents[HIERARCHY_UNIFIED]), .per_boot = true},
    {FIELD("cgroup.freezer", TEXT, cgroup_parents[HIERARCHY_FREEZER]), .per_boot = true},
    {FIELD("cgroup.cpuacct", TEXT, cgroup_parents[HIERARCHY_CPUACCT]), .per_boot = true},
    {FIELD("cgroup.memory", TEXT, cgroup_parents[HIERARCHY_MEMORY]), .per_boot = true},
    {FIELD("cgroup.cpu", TEXT, cgroup_parents[HIERARCHY_CPU]), .per_boot = true},
    {FIELD("cgroup.pids", TEXT, cgroup_parents[HIERARCHY_PIDS]), .per_boot = true},
    {FIELD("cgroup.cpuset", TEXT, cgroup_parents[HIERARCHY_CPUSET]), .per_boot = true},
    {FIELD("cgroup.blkio", TEXT, cgroup_parents[HIERARCHY_IO]), .per_boot = true},
    {FIELD("cgroup.devices", TEXT, cgroup_parents[HIERARCHY_DEVICES]), .per_boot = true},
    {FIELD("unit", TEXT, unit), .per_boot = true},
    {FIELD("sampler", PROCESS, sampler), .per_boot = true},
    {FIELD("anchor", PROCESS, anchor), .per_boot = true},
    {FIELD("holder", PROCESS, holder), .per_boot = true},
    {FIELD("keeper", PROCESS, keeper), .per_boot = true},
    {FIELD("warden", PROCESS, warden), .per_boot = true},
    {FIELD("straggler", PROCESS, straggler), .per_boot = true},
    {FIELD("tool", PROCESS, tool), .per_boot = true},
    {FIELD("granted", FLAG, granted)},
    {FIELD("project", NUMBER, project)},
    {FIELD("volume_begun", FLAG, volume_begun)},
    {FIELD("has_aside", FLAG, has_aside)},
    {FIELD("user_namespace", FLAG, user_namespace), .per_boot = true},
    {FIELD("pid_namespace", NUMBER, pid_namespace), .per_boot = true},
    {FIELD("mount_namespace", NUMBER, mount_namespace), .per_boot = true},
    {FIELD("ipc_namespace", NUMBER, ipc_namespace), .per_boot = true},
    {FIELD("mount_namespace_id", NUMBER, mount_namespace_id), .per_boot = true},
    {FIELD("state", WORD, state), .words = format_state_names},
    {FIELD("ending", WORD, ending), .words = ending_names},
    {FIELD("kill_at", NUMBER, kill_at), .per_boot = true},
    {FIELD("killed", NUMBER, killed)},
    {FIELD("problem", TEXT, problem)},
    {FIELD("deadline", NUMBER, deadline), .per_boot = true},

    {FIELD("step", LIST, steps)},
    {FIELD("stage_out", WORD, stage_out), .words = stage_out_names},
    {FIELD("keep", FLAG, keep)},
    {FIELD("step_failed", FLAG, step_failed)},
    {FIELD("held_since", TIME, held_since)},
    {FIELD("held_bytes", NUMBER, held_bytes)},
    {FIELD("hold_untold", FLAG, hold_untold)},
    {FIELD("deleting", FLAG, deleting)},
    {FIELD("stuck_since", NUMBER, stuck_since), .per_boot = true},

    {FIELD("account.started", TIME, account.started)},
    {FIELD("account.preparation", TIME, account.preparation)},
    {FIELD("account.ended", TIME, account.ended)},
    {FIELD("account.outcome", TEXT, account.outcome)},
    {FIELD("account.exit_code", TEXT, account.exit_code)},
    {FIELD("account.usage", TEXT, account.usage)},
    {FIELD("account.deleted", NUMBER, account.deleted)},
    {FIELD("account.released", TIME, account.released)},
    {FIELD("slurm.is_job", FLAG, slurm.is_job)},
    {FIELD("slurm.run", TEXT, slurm.run)},
    {FIELD("slurm.spans_nodes", FLAG, slurm.spans_nodes)},
    {FIELD("slurm.bin_dir", TEXT, slurm.bin_dir)},
    {FIELD("slurm.hung_step_after", NUMBER, slurm.hung_step_after)},
    {FIELD("slurm.end_hung_steps", FLAG, slurm.end_hung_steps)},
    {FIELD("slurm.drain_after", NUMBER, slurm.drain_after)},
    {FIELD("slurm.used", FLAG, slurm.used)},
    {FIELD("slurm.loaded", FLAG, slurm.loaded)},
    {FIELD("slurm.refusal", TEXT, slurm.refusal)},
    {FIELD("slurm.unbuilt", FLAG, slurm.unbuilt)},
    {FIELD("slurm.cgroup", TEXT, slurm.cgroup), .per_boot = true},
    {FIELD("slurm.adopted", LIST, slurm.adopted), .per_boot = true},
    {FIELD("slurm.superseded", FLAG, slurm.superseded)},
    {FIELD("slurm.idle_steps", LIST, slurm.idle_steps), .per_boot = true},
    {FIELD("slurm.drained", FLAG, slurm.drained)},
};

static void write_line(FILE *out, const char *key, const char *value)
{
    fprintf(out, "%s=\"", key);
    for (const unsigned char *at = (const unsigned char *)value; *at; at++) {
        if (*at < ' ' || *at == '"' || *at == '%')
            fprintf(out, "%%%02x", *at);
        else
            fputc(*at, out);
    }
    fputs("\"\n", out);
}

/* The head leaves out what is zero. A note cannot, since it may be clearing a value. */
static void write_field(FILE *out, const struct field *field, const struct cell *cell, bool head)
{
    const void *member = (const char *)cell + field->offset;
    const struct process_ref *process = member;
    char digits[48] = "";
    const char *value = digits;

    switch (field->type) {
    case LIST:
        STRINGS_EACH (item, (const struct strings *)member)
            write_line(out, field->key, item);
        return;
    case TEXT:
        value = *(char *const *)member ? *(char *const *)member : "";
        break;
    case NUMBER:
    case TIME:
        if (*(const int64_t *)member)
            snprintf(digits, sizeof digits, "%" PRId64, *(const int64_t *)member);
        break;
    case FLAG:
        value = *(const bool *)member ? "1" : "";
        break;
    case WORD:
        value = field->words[*(const unsigned *)member];
        break;
    case PROCESS:
        if (process->pid)
            snprintf(digits, sizeof digits, "%" PRId64 " %" PRId64, process->pid, process->start);
        break;
    }
    if (*value || !head)
        write_line(out, field->key, value);
}

char *format_cell(const struct cell *cell)
{
    char *text = NULL;
    size_t length = 0;
    FILE *out = memory_checked(open_memstream(&text, &length));

    fprintf(out, RECORD_MAGIC "%d\n", RECORD_VERSION);
    for (size_t i = 0; i < LENGTH(fields); i++)
        write_field(out, &fields[i], cell, true);
    fputs("end\n", out);
    fclose(out);
    return memory_checked(text);
}

static const struct field *field_at(const struct cell *cell, const void *member)
{
    for (size_t i = 0; i < LENGTH(fields); i++)
        if (member == (const char *)cell + fields[i].offset)
            return &fields[i];
    abort(); /* the member has no row in the table */
}

char *format_members(const struct cell *cell, const void *const *members)
{
    char *text = NULL;
    size_t length = 0;
    FILE *out = memory_checked(open_memstream(&text, &length));

    /* Ends a line that an earlier writer may have left torn. */
    fputc('\n', out);
    for (; *members; members++)
        write_field(out, field_at(cell, *members), cell, false);
    fclose(out);
    return memory_checked(text);
}

struct strings format_keys(void)
{
    struct strings keys = {0};

    for (size_t i = 0; i < LENGTH(fields); i++)
        strings_add(&keys, text_copy(fields[i].key));
    return keys;
}

static void decode(char *text)
{
    char *to = strchrnul(text, '%');

    for (const char *from = to; *from; to++) {
        if (from[0] == '%' && isxdigit((unsigned char)from[1]) &&
            isxdigit((unsigned char)from[2])) {
            *to = (char)strtol((const char[]){from[1], from[2], '\0'}, NULL, 16);
            from += 3;
        } else {
            *to = *from++;
        }
    }
    *to = '\0';
}

static void assign(const struct field *field, struct cell *cell, char *value)
{
    void *member = (char *)cell + field->offset;
    struct process_ref *process = member;

    switch (field->type) {
    case TEXT:
        /* An unchanged string stays where it is, since a caller may be pointing at it. */
        if (!text_equal(*(char **)member, value))
            text_replace(member, *value ? text_copy(value) : NULL);
        break;
    case LIST:
        strings_add(member, text_copy(value));
        break;
    case NUMBER:
        *(int64_t *)member = strtoll(value, NULL, 10);
        break;
    case TIME:
        *(int64_t *)member = number_read(value, NULL);
        break;
    case FLAG:
        *(bool *)member = *value == '1';
        break;
    case WORD:
        for (unsigned i = 0; field->words[i]; i++)
            if (text_equal(field->words[i], value))
                *(unsigned *)member = i;
        break;
    case PROCESS:
        process->pid = strtoll(value, &value, 10);
        process->start = strtoll(value, NULL, 10);
        break;
    }
}

void format_clear_per_boot(struct cell *cell)
{
    for (size_t i = 0; i < LENGTH(fields); i++)
        if (fields[i].per_boot && fields[i].type == LIST)
            strings_free((void *)((char *)cell + fields[i].offset));
        else if (fields[i].per_boot)
            assign(&fields[i], cell, (char[]){""});
}

/* Skips what is torn, and keys that a later release has added. */
static void parse_line(char *line, struct cell *cell, size_t *last)
{
    char *value = strstr(line, "=\"");
    char *quote = value ? strchr(value + 2, '"') : NULL;

    if (!quote || quote[1])
        return;
    *value = *quote = '\0';
    decode(value + 2);
    if (text_equal(line, "boot") && cell->boot && !text_equal(cell->boot, value + 2))
        format_clear_per_boot(cell);
    /* Keys mostly come in the table's order, so the search goes on from the last one. */
    for (size_t tried = 0; tried < LENGTH(fields); tried++, *last = (*last + 1) % LENGTH(fields)) {
        if (*fields[*last].key == *line && strcmp(fields[*last].key, line) == 0) {
            assign(&fields[*last], cell, value + 2);
            return;
        }
    }
}

int64_t format_parse_notes(const char *text, size_t length, struct cell *cell)
{
    const char *at = text;
    size_t last = 0;

    for (const char *end = NULL; (end = memchr(at, '\n', length - (size_t)(at - text)));
         at = end + 1) {
        AUTO_FREE char *line = text_copy_part(at, (size_t)(end - at));
        enum cell_state state = cell->state;
        enum cell_ending ending = cell->ending;

        parse_line(line, cell, &last);

        /* Writers race without a lock, so a late note may neither reopen a cell nor change why
         * it ended. */
        if (state >= CELL_STOPPING && cell->state < CELL_STOPPING)
            cell->state = state;
        if (ending != ENDING_NONE)
            cell->ending = ending;
    }
    return at - text;
}

int format_parse_name(const char *name, struct cell *cell)
{
    const char *sign = strchr(name, '@');
    AUTO_FREE char *id = text_copy_part(name, sign ? (size_t)(sign - name) : 0);

    if (!sign || config_check_name(id) < 0 || strlen(sign + 1) != 8 ||
        strspn(sign + 1, "0123456789abcdef") != 8)
        return fail("'%s' is not the name of a cell", name);
    text_replace(&cell->id, TAKE(id));
    text_replace(&cell->generation, text_copy(sign + 1));
    text_replace(&cell->local.name, text_copy(name));
    return 0;
}

int64_t format_parse(const char *text, size_t length, struct cell *cell)
{
    const char *version = text_after(text, RECORD_MAGIC);

    if (version && strtol(version, NULL, 10) > RECORD_VERSION)
        return fail("it has format %ld, from a later jobcell", strtol(version, NULL, 10));
    if (!strstr(text, END_OF_HEAD)) {
        /* After a power cut, a file that was never synced may read as zeros. */
        bool ours = version || strncmp(text, RECORD_MAGIC, strlen(text)) == 0;

        return ours ? fail_with(ENODATA, "it is unfinished") : fail("it is not a cell record");
    }
    if (!version)
        return fail("it is not a cell record");

    int64_t used = format_parse_notes(text, length, cell);

    /* Paths to delete are made from these. */
    if (!cell->id || !cell->generation || !cell->node || !cell->backend || !cell->state_dir ||
        !cell->base || *cell->base != '/' || config_check_name(cell->node) < 0)
        return fail("it is damaged");

    AUTO_FREE char *name = text_format("%s@%s", cell->id, cell->generation);

    return format_parse_name(name, cell) < 0 ? fail_in("it is damaged") : used;
}

void format_free_fields(struct cell *cell)
{
    for (size_t i = 0; i < LENGTH(fields); i++) {
        void *member = (char *)cell + fields[i].offset;

        if (fields[i].type == TEXT)
            free_pointer(member);
        else if (fields[i].type == LIST)
            strings_free(member);
    }
}
