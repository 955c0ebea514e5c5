#include "queue/compat/job_options.h"

#include "base/items.h"
#include "base/memory.h"
#include "queue/compat/flags.h"
#include "queue/compat/option_folding.h"
#include "queue/compat/option_table.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The key of an item that names an option whose value came from a variable. */
#define INHERITED "from-variable"

/* Options that say one thing in different ways. One that is typed overrides the variables of the
 * others, which in a job are the job's own. */
static const struct rivals {
    const char *names;
    unsigned submitters;
    bool only_one;
} all_rivals[] = {
    {"mem mem-per-cpu mem-per-gpu", SBATCH | SRUN | SALLOC, true},
    {"cpus-per-task cpus-per-gpu", SBATCH | SRUN | SALLOC, true},
    {"hint threads-per-core ntasks-per-core", SBATCH | SRUN | SALLOC},
    {"ntasks ntasks-per-node ntasks-per-gpu", SRUN},
    {"gres gpus gpus-per-node gpus-per-socket gpus-per-task", SRUN},
};

/* The table as flags_parse takes it. */
static char *known_to(enum submitter submitter)
{
    AUTO_STRINGS struct strings entries = {0};

    EACH_OPTION (option, submitter) {
        char letter[] = {',', option->letter, '\0'};
        const char *kind = option->value ? "=" : "";

        strings_add(&entries, text_format("%s%s%s", option->name, option->letter ? letter : "",
                                          option_value_is_optional(option) ? "?" : kind));
    }
    return strings_join(&entries, " ");
}

static int take(const struct job_option *option, const char *value, struct strings *flags)
{
    if (option->effect == REFUSED)
        return fail("cannot honour --%s; %s", option->name, option->note);
    return option_fold(option->alias_of ? option->alias_of : option->name, value, flags);
}

int job_options_parse(enum submitter submitter, char **words, struct strings *flags,
                      struct strings *operands)
{
    AUTO_FREE char *known = known_to(submitter);
    AUTO_STRINGS struct strings given = {0};

    if (flags_parse(known, words, true, &given, operands) < 0)
        return -1;
    STRINGS_EACH (flag, &given) {
        EACH_OPTION (option, submitter) {
            const char *value = item_value(flag, option->name);

            if (value && take(option, value, flags) < 0)
                return -1;
        }
    }
    if (operands->count && text_equal(operands->items[0], ":"))
        return fail(NO_HETEROGENEOUS_JOBS);
    return 0;
}

/* For an option that takes no value. */
static bool switches_on(const char *value)
{
    char *end = NULL;

    return !*value || strcasecmp(value, "yes") == 0 || (strtol(value, &end, 10) && !*end);
}

/* A variable can also switch off an option of the script's. */
static int read_variables(const struct job_option *option, enum submitter submitter,
                          struct strings *inherited, struct strings *of_script)
{
    AUTO_STRINGS struct strings names = option_variables(option, submitter);

    STRINGS_EACH (name, &names) {
        const char *value = getenv(name);

        if (value && !option->value && !switches_on(value))
            option_drop(option->name, of_script);
        else if (value && take(option, option->value ? value : "", inherited) < 0)
            return fail_in("%s", name);
    }
    return 0;
}

bool job_options_typed(const struct strings *flags, const char *name)
{
    AUTO_STRINGS struct strings inherited = flags_list(flags, INHERITED);

    return flags_has(flags, name) && !strings_contain(&inherited, name);
}

static int settle_rivals(const struct rivals *rivals, struct strings *flags)
{
    AUTO_STRINGS struct strings names = strings_split(rivals->names, " ");
    const char *left = NULL;
    bool any_typed = false;

    STRINGS_EACH (name, &names)
        any_typed |= job_options_typed(flags, name);
    STRINGS_EACH (name, &names) {
        if (any_typed && !job_options_typed(flags, name))
            option_drop(name, flags);
        if (!flags_has(flags, name))
            continue;
        if (left && rivals->only_one)
            return fail("--%s and --%s are mutually exclusive", left, name);
        left = name;
    }
    return 0;
}

static int settle(enum submitter submitter, struct strings *flags)
{
    for (size_t i = 0; i < LENGTH(all_rivals); i++)
        if ((all_rivals[i].submitters & submitter) && settle_rivals(&all_rivals[i], flags) < 0)
            return -1;
    if (job_options_typed(flags, "quiet") && job_options_typed(flags, "verbose"))
        return fail("--quiet and --verbose are mutually exclusive");
    if (flags_has(flags, "whole"))
        option_drop("exact", flags);
    return 0;
}

static void note_invocation(enum submitter submitter, char **words, const struct strings *operands,
                            struct strings *flags)
{
    static const char *const names[] = {[SBATCH] = "sbatch", [SRUN] = "srun", [SALLOC] = "salloc"};
    AUTO_STRINGS struct strings line = {0};

    strings_add(&line, text_format("submit-line=%s", names[submitter]));
    for (; *words; words++)
        strings_add(&line, text_copy(*words));
    strings_add(flags, strings_join(&line, " "));
    items_add(flags, "kind", submitter == SBATCH ? "batch" : names[submitter]);
    items_add(flags, "command", operands->count ? operands->items[0] : NULL);
}

int job_options_read(enum submitter submitter, char **words, struct strings *flags,
                     struct strings *operands)
{
    AUTO_STRINGS struct strings typed = {0};

    if (job_options_parse(submitter, words, &typed, operands) < 0)
        return -1;

    AUTO_STRINGS struct strings inherited = {0};

    EACH_OPTION (option, submitter) {
        if (read_variables(option, submitter, &inherited, flags) < 0)
            return -1;
    }
    STRINGS_EACH (flag, &inherited) {
        AUTO_FREE char *name = text_copy_part(flag, strcspn(flag, "="));

        if (flags_has(&typed, name))
            continue;
        strings_add(flags, text_copy(flag));
        items_add(flags, INHERITED, name);
    }
    STRINGS_EACH (flag, &typed)
        strings_add(flags, text_copy(flag));
    note_invocation(submitter, words, operands, flags);
    return settle(submitter, flags);
}
