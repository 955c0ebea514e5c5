#include "cell/results/pairs.h"
#include "cell/supervisor/exec.h"
#include "cli/commands.h"

static int stage(const struct invocation *invocation)
{
    char **operands = invocation->operands.items;
    AUTO_CELL struct cell *cell = NULL;

    if (pairs_check_cell_path(operands[2]) < 0)
        return command_fail(EXIT_USAGE);
    if (exec_open_cell(&invocation->config, operands[0], &cell) < 0 ||
        exec_stage(cell, operands[1], operands[2]) < 0)
        return command_fail(EXIT_NOT_DONE);
    return EXIT_DONE;
}

const struct command stage_command = {
    .name = "stage",
    .synopsis = "ID SOURCE DEST",
    .summary = "Copy a file or tree (- is standard input) into a live cell",
    .operands = 3,
    .main = stage,
};
