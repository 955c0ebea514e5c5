#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "metrics/commands/commands.h"
#include "metrics/prometheus.h"

static const struct setting options[] = {
    {OPTION("output", VALUE_TEXT, output), .argument = "FILE",
     .help = "replace this file at one stroke, as a textfile collector needs"},
    {0},
};

static int metrics(const struct invocation *invocation)
{
    AUTO_SNAPSHOT struct snapshot snapshot = {&invocation->config};
    AUTO_FREE char *text = NULL;
    size_t length = 0;

    if (snapshot_look(&snapshot, clock_now() + 5 * SECOND) < 0)
        return command_status(-1);

    FILE *out = memory_checked(open_memstream(&text, &length));

    prometheus_write(out, &snapshot, clock_now() + 30 * SECOND);
    fclose(out);
    if (!invocation->output)
        fputs(text, stdout);
    else if (file_replace(invocation->output, text) < 0)
        return command_fail(EXIT_NOT_DONE);
    return EXIT_DONE;
}

const struct command metrics_command = {
    .name = "metrics",
    .synopsis = "[--output FILE]",
    .summary = "Print this node's figures in Prometheus's text format",
    .options = {options},
    .bears_bad_config = true,
    .main = metrics,
};
