#include "base/items.h"
#include "base/memory.h"
#include "queue/compat/compat.h"
#include "queue/compat/flags.h"
#include "queue/compat/views/selection.h"
#include "queue/model/array.h"
#include "queue/model/ids.h"
#include "queue/wire.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define FLAGS                                                                                      \
    "signal,s= batch,b full,f user,u= me name,n= jobname= states,t= state= partition,p= quiet,Q "  \
    "verbose,v clusters,M="

/* An array's id is its first task's too, so a task is named by its index. */
static void add_job(const struct strings *job, void *jobs)
{
    strings_add(jobs, job_label(job));
}

/* 12, 12_3 or 12_[3-9] */
static int add_named(const char *word, struct strings *jobs)
{
    const char *bracket = strstr(word, "_[");
    AUTO_FREE char *ranges =
        bracket ? text_copy_part(bracket + 2, strcspn(bracket + 2, "]")) : NULL;
    AUTO_ARRAY struct array array = {0};

    if (!bracket)
        strings_add(jobs, text_copy(word));
    else if (array_parse(ranges, &array) < 0)
        return -1;
    for (size_t i = 0; i < array.count; i++)
        strings_add(jobs,
                    text_format("%.*s_%" PRId64, (int)(bracket - word), word, array.indexes[i]));
    return 0;
}

static int choose_jobs(struct strings *flags, const struct strings *operands, struct strings *jobs)
{
    items_add(flags, "name", items_text(flags, "jobname", NULL));
    items_add(flags, "states", items_text(flags, "state", NULL));

    bool filters = flags_has(flags, "user") || flags_has(flags, "me") || flags_has(flags, "name") ||
                   flags_has(flags, "states") || flags_has(flags, "partition");

    STRINGS_EACH (word, operands) {
        AUTO_STRINGS struct strings parts = strings_split(word, strchr(word, '[') ? " " : ", ");

        STRINGS_EACH (part, &parts)
            if (add_named(part, jobs) < 0)
                return -1;
    }
    if (!filters)
        return jobs->count ? 0 : fail("No job identification provided");
    STRINGS_EACH (job, jobs)
        items_add(flags, "jobs", job);
    if (!flags_has(flags, "user") && geteuid() != 0)
        items_add(flags, "me", "");
    strings_free(jobs);
    return select_jobs(flags, false, add_job, jobs);
}

static int scancel(char **words)
{
    AUTO_STRINGS struct strings flags = {0};
    AUTO_STRINGS struct strings operands = {0};
    AUTO_STRINGS struct strings jobs = {0};
    AUTO_STRINGS struct strings details = {0};
    int64_t number = SIGKILL;
    int result = 0;

    if (flags_parse(FLAGS, words, false, &flags, &operands) < 0 ||
        choose_jobs(&flags, &operands, &jobs) < 0 ||
        signal_parse(items_text(&flags, "signal", "KILL"), &number) < 0)
        return -1;

    enum audience audience = flags_has(&flags, "batch") ? TO_SCRIPT : TO_STEPS;

    items_add_number(&details, "signal", number);
    items_add_number(&details, "audience", flags_has(&flags, "full") ? TO_ALL : audience);
    /* The last first, so that none starts in the place of one that is cancelled. */
    for (size_t i = jobs.count; i-- > 0;)
        if (client_ask(number == SIGKILL ? "cancel" : "signal", jobs.items[i], &details, NULL) <
                0 &&
            !flags_has(&flags, "quiet"))
            result = -1;
    return result;
}

const struct slurm_command scancel_command = {"scancel", "[ID...]", FLAGS, scancel};
