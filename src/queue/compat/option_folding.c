#include "queue/compat/option_folding.h"

#include "base/items.h"
#include "base/memory.h"

#include <string.h>

void option_drop(const char *name, struct strings *flags)
{
    AUTO_STRINGS struct strings old = *flags;

    *flags = (struct strings){0};
    STRINGS_EACH (flag, &old)
        if (!item_value(flag, name))
            strings_add(flags, text_copy(flag));
}

/* What follows "gres/gpu" or "gres:gpu", or NULL. */
static const char *after_gpu(const char *text)
{
    const char *rest = text_after(text, "gres/gpu");

    return rest ? rest : text_after(text, "gres:gpu");
}

/* cpu=4,gres/gpu:a100=1, in which a colon may stand for the equals sign. */
static int fold_tres_per_task(const char *value, struct strings *flags)
{
    AUTO_STRINGS struct strings parts = strings_split(value, ",");

    STRINGS_EACH (part, &parts) {
        *strchrnul(part, '=') = strchr(part, '=') ? ':' : '\0';

        const char *gpus = after_gpu(part);

        if (text_after(part, "cpu:"))
            items_add(flags, "cpus-per-task", text_after(part, "cpu:"));
        else if (gpus && (!*gpus || *gpus == ':'))
            items_add(flags, "gpus-per-task", *gpus ? gpus + 1 : "1");
        else
            return fail("cannot honour '%.40s': there are only cpu and gres/gpu", part);
    }
    return 0;
}

static int fold_tres_bind(const char *value, struct strings *flags)
{
    const char *type = after_gpu(value);

    if (!type || *type != ':' || strchr(type, '+'))
        return fail("cannot honour '%.40s': there is only gres/gpu:TYPE", value);
    items_add(flags, "gpu-bind", type + 1);
    return 0;
}

static int fold_node_info(const char *value, struct strings *flags)
{
    static const char *const names[] = {"sockets-per-node", "cores-per-socket", "threads-per-core"};
    AUTO_STRINGS struct strings counts = strings_split(value, ":");

    if (!counts.count || counts.count > LENGTH(names))
        return fail("'%.40s' is not SOCKETS[:CORES[:THREADS]]", value);
    for (size_t i = 0; i < counts.count; i++)
        if (!text_equal(counts.items[i], "*"))
            items_add(flags, names[i], counts.items[i]);
    items_add(flags, "extra-node-info", value);
    return 0;
}

static int fold_no_requeue(const char *value, struct strings *flags)
{
    (void)value;
    items_add(flags, "requeue", "no");
    return 0;
}

/* Slurm sets its variable to 0 in every job. */
static int fold_oom_kill(const char *value, struct strings *flags)
{
    (void)flags;
    return text_equal(value, "0") ? 0 : fail("cannot honour it; use srun --kill-on-bad-exit");
}

int option_fold(const char *name, const char *value, struct strings *flags)
{
    static const struct {
        const char *name;
        int (*fold)(const char *value, struct strings *flags);
    } folds[] = {{"tres-per-task", fold_tres_per_task},
                 {"tres-bind", fold_tres_bind},
                 {"extra-node-info", fold_node_info},
                 {"oom-kill-step", fold_oom_kill},
                 {"no-requeue", fold_no_requeue}};

    for (size_t i = 0; i < LENGTH(folds); i++)
        if (text_equal(name, folds[i].name))
            return folds[i].fold(value, flags) < 0 ? fail_in("--%s", name) : 0;
    items_add(flags, name, value);
    return 0;
}
