#include "base/file.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/path.h"
#include "queue/client/client.h"
#include "queue/compat/allocation.h"
#include "queue/compat/compat.h"
#include "queue/compat/flags.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* As an editor on Windows or an old Mac saves it, a script would not run. */
static void drop_windows_marks(char *script)
{
    const char *from =
        text_after(script, BYTE_ORDER_MARK) ? text_after(script, BYTE_ORDER_MARK) : script;
    bool lines_end_in_cr = from[strcspn(from, "\r\n")] == '\r';
    bool only_cr = !strchr(from, '\n');

    for (; *from; from++) {
        if (*from == '\r' && only_cr)
            *script++ = '\n';
        else if (!lines_end_in_cr || !text_after(from, "\r\n"))
            *script++ = *from;
    }
    *script = '\0';
}

/* From standard input if `path` is NULL. */
static char *read_script(const char *path)
{
    AUTO_CLOSE int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
    size_t length = 0;

    if (fd < 0) {
        error_set_errno("Unable to open file %s", path ? path : "-");
        return NULL;
    }

    AUTO_FREE char *script = file_read_fd(fd, path ? path : "the script", LARGEST_SPEC, &length);

    if (!script)
        return NULL;
    if (strlen(script) != length) {
        error_set(0, "the script has NUL bytes; save it as UTF-8, or run a program with --wrap");
        return NULL;
    }
    drop_windows_marks(script);
    if (text_after(script, "#!"))
        return TAKE(script);
    error_set(0, "This does not look like a batch script. Its first line must start with #! and an "
                 "interpreter");
    return NULL;
}

/* The command line comes last, and so overrides the script. */
static int gather_flags(char **words, struct strings *flags, struct spec *spec)
{
    AUTO_STRINGS struct strings given = {0};
    AUTO_STRINGS struct strings operands = {0};
    AUTO_STRINGS struct strings directives = {0};
    AUTO_STRINGS struct strings strays = {0};

    if (job_options_parse(SBATCH, words, &given, &operands) < 0)
        return -1;

    const char *wrapped = items_text(&given, "wrap", NULL);
    const char *path = operands.count ? operands.items[0] : NULL;

    if (wrapped && path)
        return fail("Script arguments not permitted with --wrap option");
    spec->script = wrapped ? text_format("#!/bin/sh\n%s\n", wrapped) : read_script(path);
    items_add(flags, "job-name", wrapped ? "wrap" : path_name(path ? path : "sbatch"));
    if (!spec->script || flags_of_script(wrapped ? "" : spec->script, &directives) < 0 ||
        job_options_parse(SBATCH, directives.items, flags, &strays) < 0)
        return -1;
    if (strays.count)
        return fail("Invalid directive found in batch script: %s", strays.items[0]);
    for (size_t i = 1; i < operands.count; i++)
        strings_add(&spec->argv, text_copy(operands.items[i]));
    return job_options_read(SBATCH, words, flags, &strays);
}

static int describe(const struct strings *flags, struct spec *spec)
{
    spec->array = text_copy_or_null(items_text(flags, "array", NULL));
    spec->input = text_copy_or_null(items_text(flags, "input", NULL));
    spec->output =
        text_copy(items_text(flags, "output", spec->array ? "slurm-%A_%a.out" : "slurm-%j.out"));
    spec->error = text_copy_or_null(items_text(flags, "error", NULL));
    spec->requeue = !text_equal(items_text(flags, "requeue", ""), "no");
    spec->request.destinations_are_settled = true;
    return allocation_describe(flags, spec);
}

static int sbatch(char **words)
{
    AUTO_SPEC struct spec spec = {0};
    AUTO_STRINGS struct strings flags = {0};

    if (client_begin_spec(&spec) < 0 || gather_flags(words, &flags, &spec) < 0 ||
        describe(&flags, &spec) < 0)
        return -1;

    int64_t id = client_submit(&spec);
    AUTO_FREE char *job = text_format("%" PRId64, id);

    if (id < 0)
        return fail_in("Batch job submission failed");
    if (flags_has(&flags, "parsable") || !flags_has(&flags, "quiet"))
        printf("%s%s\n", flags_has(&flags, "parsable") ? "" : "Submitted batch job ", job);
    fflush(stdout);
    return flags_has(&flags, "wait") ? client_wait(job, false) : 0;
}

const struct slurm_command sbatch_command = {"sbatch", "[SCRIPT [ARGUMENT...]]", NULL, sbatch,
                                             SBATCH};
