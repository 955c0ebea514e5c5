#include "slurm/options.h"

#include "base/memory.h"
#include "base/units.h"

#include <string.h>

static int add_copy(const char *pair, struct strings *list)
{
    const char *colon = strchr(pair, ':');

    if (!colon || colon == pair || pair[strlen(pair) - 1] == ':')
        return fail("'%s' is not SOURCE:DEST", pair);
    if (!strings_contain(list, pair))
        strings_add(list, text_copy(pair));
    return 0;
}

static int assign(const char *name, const char *value, struct job_options *options)
{
    if (text_equal(name, "scratch"))
        return size_parse(value, &options->scratch);
    if (text_equal(name, "shm"))
        return size_parse(value, &options->shm);
    if (text_equal(name, "stage-in"))
        return add_copy(value, &options->stage_ins);
    if (text_equal(name, "stage-out"))
        return add_copy(value, &options->stage_outs);
    return fail("there is no such option");
}

int job_options_parse(const char *lines, struct job_options *options)
{
    if (strlen(lines) > LONGEST_OPTIONS)
        return fail("the options for the cell are longer than %d KiB", LONGEST_OPTIONS >> 10);

    AUTO_STRINGS struct strings settings = strings_split(lines, "\n");

    STRINGS_EACH (setting, &settings) {
        size_t length = strcspn(setting, "=");
        AUTO_FREE char *name = text_copy_part(setting, length);

        if (assign(name, setting + length + (setting[length] == '='), options) < 0)
            return fail_in("--%s", name);
    }
    return 0;
}

void job_options_free(struct job_options *options)
{
    strings_free(&options->stage_ins);
    strings_free(&options->stage_outs);
}
