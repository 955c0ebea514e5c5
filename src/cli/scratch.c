/* For a job to see its own scratch. It needs no record, which would be out of a job's reach. */
#include "cli/commands.h"

#include "base/json.h"
#include "base/log.h"
#include "base/units.h"
#include "command/options.h"
#include "linux/disk.h"
#include "linux/tree_size.h"

#include <stdlib.h>

static const char *find_folder(void)
{
    const char *slurms = getenv("SLURM_TMPDIR");

    if (slurms)
        return slurms;
    return getenv("JOBCELL_ID") && getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp";
}

static int scratch(const struct invocation *invocation)
{
    const char *folder = find_folder();
    struct json json = {.out = stdout};
    struct tree_size used = {0};
    progress_count progress = 0;
    struct disk disk;

    if (!getenv("JOBCELL_ID") && !getenv("SLURM_JOB_ID")) {
        error_set(0, "this is for use inside a job; from outside, `jobcell top` shows the scratch");
        return command_fail(EXIT_USAGE);
    }
    if (disk_look(folder, &disk) < 0)
        return command_fail(EXIT_NOT_DONE);
    if (tree_measure(folder, &used, &progress) < 0)
        log_line("some files are not counted: %s", error_text());
    if (!invocation->json) {
        print_line("%s: %s used, and room for %s more", folder, size_format(used.allocated).text,
                   size_format(disk.free).text);
        return EXIT_DONE;
    }
    json_open(&json, NULL, '{');
    json_string(&json, "path", folder);
    json_count(&json, "used_bytes", used.allocated);
    json_count(&json, "free_bytes", disk.free);
    json_close(&json, '}');
    return EXIT_DONE;
}

const struct command scratch_command = {
    .name = "scratch",
    .synopsis = "[--json]",
    .summary = "Inside a job: show how much of its scratch is used",
    .options = {json_options},
    .loads_config = true,
    .main = scratch,
};
