#include "base/items.h"
#include "base/memory.h"
#include "base/path.h"
#include "queue/client/client.h"
#include "queue/compat/allocation.h"
#include "queue/compat/compat.h"
#include "queue/compat/directives.h"
#include "queue/compat/flags.h"
#include "queue/compat/script.h"
#include "queue/compat/test_only.h"

#include <inttypes.h>
#include <stdio.h>

static int take_directives(const struct strings *typed, const char *script, struct strings *flags)
{
    if (directives_read(script, flags) < 0)
        return -1;
    if (flags_has(typed, "ignore-pbs") || flags_has(flags, "ignore-pbs"))
        return 0;
    return directives_translate(script, flags);
}

/* The command line says where the script is, and then overrides the script's options. */
static int gather_flags(char **words, struct strings *flags, struct spec *spec)
{
    AUTO_STRINGS struct strings typed = {0};
    AUTO_STRINGS struct strings operands = {0};
    AUTO_STRINGS struct strings same_operands = {0};

    if (job_options_parse(SBATCH, words, &typed, &operands) < 0)
        return -1;

    const char *wrapped = items_text(&typed, "wrap", NULL);
    AUTO_FREE char *path = operands.count ? script_find(operands.items[0]) : NULL;

    if (wrapped && path)
        return fail("Script arguments not permitted with --wrap option");
    spec->script = wrapped ? text_format("#!/bin/sh\n%s\n", wrapped) : script_read(path);
    items_add(flags, "job-name", wrapped ? "wrap" : path_name(path ? path : "sbatch"));
    if (!spec->script || take_directives(&typed, wrapped ? "" : spec->script, flags) < 0 ||
        job_options_read(SBATCH, words, flags, &same_operands) < 0)
        return -1;
    items_add(flags, "command", path);
    for (size_t i = 1; i < operands.count; i++)
        strings_add(&spec->argv, text_copy(operands.items[i]));
    return 0;
}

/* To Slurm, a file named none is no file. */
static char *file_of(const struct strings *flags, const char *name, const char *otherwise)
{
    const char *pattern = items_text(flags, name, otherwise);

    return text_copy_or_null(text_equal(pattern, "none") ? "/dev/null" : pattern);
}

static int describe(const struct strings *flags, struct spec *spec)
{
    spec->array = text_copy_or_null(items_text(flags, "array", NULL));
    spec->input = file_of(flags, "input", NULL);
    spec->output = file_of(flags, "output", spec->array ? "slurm-%A_%a.out" : "slurm-%j.out");
    spec->error = file_of(flags, "error", NULL);
    spec->requeue = !text_equal(items_text(flags, "requeue", ""), "no");
    spec->request.destinations_are_settled = true;
    return allocation_describe(flags, spec);
}

static int submit(const struct strings *flags, const struct spec *spec)
{
    int64_t id = client_submit(spec);
    AUTO_FREE char *job = text_format("%" PRId64, id);

    if (id < 0)
        return fail_in("Batch job submission failed");
    if (flags_has(flags, "parsable") || !flags_has(flags, "quiet"))
        printf("%s%s\n", flags_has(flags, "parsable") ? "" : "Submitted batch job ", job);
    fflush(stdout);
    return flags_has(flags, "wait") ? client_wait(job, -1) : 0;
}

static int sbatch(char **words)
{
    AUTO_SPEC struct spec spec = {0};
    AUTO_STRINGS struct strings flags = {0};

    if (client_begin_spec(&spec) < 0 || gather_flags(words, &flags, &spec) < 0 ||
        describe(&flags, &spec) < 0)
        return -1;
    if (flags_has(&flags, "verbose"))
        job_options_tell(SBATCH, &flags);
    return flags_has(&flags, "test-only") ? test_only(&spec) : submit(&flags, &spec);
}

const struct slurm_command sbatch_command = {"sbatch", "[SCRIPT [ARGUMENT...]]", NULL, sbatch,
                                             SBATCH};
