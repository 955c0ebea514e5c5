#include "job/spec.h"

#include "base/file.h"
#include "base/items.h"
#include "base/memory.h"

#include <stddef.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Sums of a few thousand such numbers cannot overflow. */
#define LARGEST_NUMBER (INT64_C(1) << 50)

static const struct field {
    const char *key;
    enum {
        TEXT,
        LIST,
        NUMBER,
        FLAG
    } type;
    size_t offset;
} fields[] = {
    {"id", TEXT, offsetof(struct spec, request.id)},
    {"user", TEXT, offsetof(struct spec, user)},
    {"group", TEXT, offsetof(struct spec, group)},
    {"memory", NUMBER, offsetof(struct spec, request.limits.memory)},
    {"cpu", NUMBER, offsetof(struct spec, request.limits.cpu_thousandths)},
    {"pids", NUMBER, offsetof(struct spec, request.limits.pids)},
    {"time", NUMBER, offsetof(struct spec, request.limits.time)},
    {"scratch", NUMBER, offsetof(struct spec, request.limits.scratch)},
    {"shm", NUMBER, offsetof(struct spec, request.limits.shm)},
    {"gpus", NUMBER, offsetof(struct spec, request.gpus)},
    {"grace", NUMBER, offsetof(struct spec, request.grace)},
    {"backend", TEXT, offsetof(struct spec, request.backend)},
    {"dir", LIST, offsetof(struct spec, request.dirs)},
    {"pass_through", LIST, offsetof(struct spec, request.pass_through)},
    {"prolog", TEXT, offsetof(struct spec, request.prolog)},
    {"epilog", TEXT, offsetof(struct spec, request.epilog)},
    {"stage_in", LIST, offsetof(struct spec, request.stage_ins)},
    {"stage_out", LIST, offsetof(struct spec, request.stage_outs)},
    {"pattern_value", LIST, offsetof(struct spec, request.pattern_values)},
    {"submitted", NUMBER, offsetof(struct spec, request.submitted)},
    {"has_other_tasks", FLAG, offsetof(struct spec, request.has_other_tasks)},
    {"settled", FLAG, offsetof(struct spec, request.destinations_are_settled)},
    {"keep_on_failure", FLAG, offsetof(struct spec, request.keep_on_failure)},
    {"variable", LIST, offsetof(struct spec, request.environment)},
    {"argument", LIST, offsetof(struct spec, argv)},
    {"script", TEXT, offsetof(struct spec, script)},
    {"work_dir", TEXT, offsetof(struct spec, work_dir)},
    {"input", TEXT, offsetof(struct spec, input)},
    {"output", TEXT, offsetof(struct spec, output)},
    {"error", TEXT, offsetof(struct spec, error)},
    {"cores", TEXT, offsetof(struct spec, request.cores)},
    {"fenced", FLAG, offsetof(struct spec, fenced)},
    {"chosen_gpus", TEXT, offsetof(struct spec, request.chosen_gpus)},
    {"shown_gpus", TEXT, offsetof(struct spec, gpu_numbers)},
    {"gpu_maker", NUMBER, offsetof(struct spec, gpu_maker)},
    {"gpu_type", TEXT, offsetof(struct spec, gpu_type)},
    {"task_label", TEXT, offsetof(struct spec, label)},
    {"no_time_limit", FLAG, offsetof(struct spec, wants_no_time_limit)},
    {"keeps_others_out", FLAG, offsetof(struct spec, keeps_others_out)},
    {"preemptible", FLAG, offsetof(struct spec, is_preemptible)},
    {"bind", FLAG, offsetof(struct spec, request.bind)},
    {"read_rate", NUMBER, offsetof(struct spec, request.limits.read_rate)},
    {"write_rate", NUMBER, offsetof(struct spec, request.limits.write_rate)},
    {"summary", FLAG, offsetof(struct spec, request.summary)},
    {"sample_interval", NUMBER, offsetof(struct spec, request.sample_interval)},
    {"token", TEXT, offsetof(struct spec, token)},
    {"name", TEXT, offsetof(struct spec, name)},
    {"partition", TEXT, offsetof(struct spec, partition)},
    {"account", TEXT, offsetof(struct spec, account)},
    {"comment", TEXT, offsetof(struct spec, comment)},
    {"array", TEXT, offsetof(struct spec, array)},
    {"dependency", TEXT, offsetof(struct spec, dependency)},
    {"begin", NUMBER, offsetof(struct spec, begin)},
    {"label", LIST, offsetof(struct spec, labels)},
    {"umask", NUMBER, offsetof(struct spec, umask)},
    {"rlimit", LIST, offsetof(struct spec, rlimits)},
    {"insists_on_rlimits", FLAG, offsetof(struct spec, insists_on_rlimits)},
    {"keeps_tmpdir", FLAG, offsetof(struct spec, keeps_tmpdir)},
    {"all_memory", FLAG, offsetof(struct spec, all_memory)},
    {"constraint", TEXT, offsetof(struct spec, constraint)},
    {"warning_signal", NUMBER, offsetof(struct spec, warning_signal)},
    {"warning_lead", NUMBER, offsetof(struct spec, warning_lead)},
    {"append", FLAG, offsetof(struct spec, append)},
    {"attached", FLAG, offsetof(struct spec, attached)},
    {"has_terminal", FLAG, offsetof(struct spec, has_terminal)},
    {"cancel_if_doomed", FLAG, offsetof(struct spec, cancel_if_doomed)},
    {"hold", FLAG, offsetof(struct spec, hold)},
    {"requeue", FLAG, offsetof(struct spec, requeue)},
    {"whole_node", FLAG, offsetof(struct spec, whole_node)},
    {"speaks_slurm", FLAG, offsetof(struct spec, speaks_slurm)},
    {"warns_script", FLAG, offsetof(struct spec, warns_script)},
};

void spec_write(const struct spec *spec, struct strings *items)
{
    for (const struct field *field = fields; field < fields + LENGTH(fields); field++) {
        const void *member = (const char *)spec + field->offset;

        if (field->type == TEXT)
            items_add(items, field->key, *(char *const *)member);
        else if (field->type == NUMBER && *(const int64_t *)member)
            items_add_number(items, field->key, *(const int64_t *)member);
        else if (field->type == FLAG && *(const bool *)member)
            items_add(items, field->key, "1");
        else if (field->type == LIST)
            STRINGS_EACH (item, (const struct strings *)member)
                items_add(items, field->key, item);
    }
}

static int assign(const struct field *field, const char *value, struct spec *spec)
{
    void *member = (char *)spec + field->offset;
    char *end = NULL;

    if (field->type == TEXT) {
        text_replace(member, text_copy(value));
    } else if (field->type == LIST) {
        strings_add(member, text_copy(value));
    } else if (field->type == FLAG) {
        *(bool *)member = true;
    } else {
        int64_t number = *(int64_t *)member = strtoll(value, &end, 10);

        /* A grace of -1 leaves the choice to the config. */
        if (*end || number < (member == &spec->request.grace ? -1 : 0) || number > LARGEST_NUMBER)
            return fail("the job's %s is out of range", field->key);
    }
    return 0;
}

int spec_read(const struct strings *items, struct spec *spec)
{
    *spec = (struct spec){0};
    STRINGS_EACH (item, items) {
        for (const struct field *field = fields; field < fields + LENGTH(fields); field++) {
            const char *value = *item == *field->key ? item_value(item, field->key) : NULL;

            if (value && assign(field, value, spec) < 0)
                return -1;
        }
    }
    if (!spec->work_dir)
        spec->work_dir = text_copy_or_null(items_text(items, TRIAL_KEY, NULL));
    if (!spec->work_dir || *spec->work_dir != '/' || (!spec->script && !spec->argv.count))
        return fail("a job needs a command and a working directory");
    return 0;
}

int spec_pass_items(const struct strings *items)
{
    size_t length = 0;
    AUTO_FREE char *packed = items_pack(items, &length);
    AUTO_CLOSE int fd = memfd_create("job", MFD_CLOEXEC);

    if (fd < 0 || file_write_all(fd, packed, length) < 0 || lseek(fd, 0, SEEK_SET) < 0)
        return fail_errno("cannot hand the job over");
    return TAKE_FD(fd);
}

int spec_receive_items(int fd, struct strings *items)
{
    size_t length = 0;
    AUTO_FREE char *bytes = file_read_fd(fd, "the job", (size_t)2 * LARGEST_SPEC, &length);

    if (!bytes)
        return -1;
    *items = items_unpack(bytes, length);
    return 0;
}

void spec_free(struct spec *spec)
{
    for (const struct field *field = fields; field < fields + LENGTH(fields); field++) {
        void *member = (char *)spec + field->offset;

        if (field->type == TEXT)
            free_pointer(member);
        else if (field->type == LIST)
            strings_free(member);
    }
}
