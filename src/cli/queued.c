/* What the queue's daemon runs for each job: `run`, with the job described on standard input. */
#include "base/file.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/path.h"
#include "cell/accounting/report.h"
#include "cell/fault.h"
#include "cell/steps/step.h"
#include "cli/commands.h"
#include "job/start.h"
#include "queue/wire.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

/* From this line on the daemon counts the job as started, and never starts it again. */
static int claim_run(void)
{
    struct process_ref self;

    if (fcntl(RUN_FILE_FD, F_SETFD, FD_CLOEXEC) < 0 || process_ref_of(getpid(), &self) < 0)
        return fail("this command is for the queue's daemon");

    AUTO_FREE char *line = text_format("%" PRId64 " %" PRId64 "\n", self.pid, self.start);

    return file_write_all(RUN_FILE_FD, line, strlen(line));
}

static int read_spec(struct spec *spec)
{
    AUTO_STRINGS struct strings items = {0};

    return spec_receive_items(STDIN_FILENO, &items) < 0 ? -1 : spec_read(&items, spec);
}

/* A user's state folder may be in /tmp, and srun and sbatch must reach the daemon from the cell. */
static void keep_daemon_in_reach(struct config *config)
{
    AUTO_FREE char *sockets = wire_folder(config->state_dir);

    STRINGS_EACH (folder, &config->dirs)
        if (path_within(sockets, folder) && access(sockets, F_OK) == 0)
            strings_add(&config->pass_through, text_copy(sockets));
}

static int queued(const struct invocation *invocation)
{
    __attribute__((cleanup(config_free))) struct config config = {0};
    AUTO_SPEC struct spec spec = {0};

    (void)invocation;
    if (claim_run() < 0)
        return command_fail(EXIT_OWN_FAILURE);
    if (read_spec(&spec) < 0)
        return report_refusal(RUN_FILE_FD, NULL, NULL);
    if (config_load_for_scheduler(&config, NULL, &(struct site){0}, SCRUTINY_KEEP) < 0)
        return report_refusal(RUN_FILE_FD, NULL, fault_for_report(&config, 0));
    keep_daemon_in_reach(&config);
    return job_start(&spec, &config, RUN_FILE_FD);
}

const struct command queued_command = {
    .name = "queued",
    .synopsis = "",
    .summary = "Run one of the queue's jobs; not for use by hand",
    .loads_config = true,
    .main = queued,
};
