/* `jobcell-queue`: the queue's subcommands, and under their own names Slurm's commands. */
#include "base/memory.h"
#include "base/path.h"
#include "linux/fds.h"
#include "linux/signals.h"
#include "queue/commands/commands.h"
#include "queue/compat/compat.h"

#include <stdio.h>

static const struct command *const commands[] = {&submit_command, &queue_command,  &wait_command,
                                                 &logs_command,   &cancel_command, &drain_command,
                                                 &resume_command, &daemon_command, NULL};

static const struct {
    const char *name;
    int (*main)(char **words);
} slurm_commands[] = {{"sbatch", sbatch},     {"srun", srun},        {"squeue", squeue},
                      {"sacct", sacct},       {"scancel", scancel},  {"sinfo", sinfo},
                      {"scontrol", scontrol}, {"sacctmgr", sacctmgr}};

static int speak_slurm(const char *name, int (*command)(char **words), char **words)
{
    fds_reserve_standard();
    signals_init();
    if (*words && text_has_word("-V --version", " ", *words))
        return puts("slurm " SLURM_RELEASE " (jobcell " JOBCELL_VERSION ")") < 0;

    int status = command(words);

    if (status < 0) {
        AUTO_FREE char *message = text_printable(error_text());

        fprintf(stderr, "%s: error: %s\n", name, message);
    }
    return status < 0 || fflush(stdout) != 0 ? 1 : status;
}

int main(int argc, char **argv)
{
    for (size_t i = 0; argc > 0 && i < LENGTH(slurm_commands); i++) {
        const char *name = slurm_commands[i].name;

        if (text_equal(path_name(argv[0]), name))
            return speak_slurm(name, slurm_commands[i].main, argv + 1);
        if (text_equal(argv[1], name))
            return speak_slurm(name, slurm_commands[i].main, argv + 2);
    }
    return command_main(commands, argc, argv);
}
