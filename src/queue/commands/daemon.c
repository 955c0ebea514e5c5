#include "queue/daemon/daemon.h"
#include "base/log.h"
#include "base/memory.h"
#include "linux/tool.h"
#include "queue/commands/commands.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

static const struct setting options[] = {
    {OPTION("cpus", VALUE_POSITIVE, request.limits.cpu_thousandths), .argument = "N",
     .help = "CPUs to hand out (default: all)"},
    {OPTION("mem", VALUE_SIZE, request.limits.memory), .argument = "SIZE",
     .help = "memory to hand out (default: all)"},
    {OPTION("gpus", VALUE_COUNT, request.gpus), .argument = "N",
     .help = "GPUs to hand out (default: all)"},
    {OPTION("scratch", VALUE_SIZE, request.limits.scratch), .argument = "SIZE",
     .help = "scratch to hand out (default: what is free)"},
    {OPTION("idle-exit", VALUE_DURATION, idle_exit), .argument = "DURATION",
     .help = "exit after so long with nothing to do"},
    {0},
};

static int serve(const struct invocation *invocation)
{
    const struct request *request = &invocation->request;
    const struct amounts wanted = {{request->limits.cpu_thousandths, request->limits.memory,
                                    MAX(request->gpus, 0), request->limits.scratch}};
    AUTO_FREE char *jobcell = tool_beside("jobcell");

    /* Under systemd, standard error is the journal already. */
    if (!isatty(STDERR_FILENO) && !getenv("JOURNAL_STREAM"))
        log_set_unattended();
    return daemon_serve(&invocation->config, jobcell, wanted, invocation->idle_exit) < 0
               ? command_fail(EXIT_NOT_DONE)
               : EXIT_DONE;
}

/* As its jobs will. */
static int load_config(struct config *config, const char *node)
{
    return config_load_for_scheduler(config, node, &(struct site){0}, SCRUTINY_KEEP);
}

const struct command daemon_command = {
    .name = "daemon",
    .synopsis = "[OPTIONS]",
    .summary = "Serve the queue, in the foreground",
    .options = {options},
    .load_config = load_config,
    .main = serve,
};
