/* `jobcell-queue`: the queue's subcommands, and under their own names Slurm's commands. */
#include "base/memory.h"
#include "base/path.h"
#include "linux/fds.h"
#include "linux/signals.h"
#include "queue/client/warning.h"
#include "queue/commands/commands.h"
#include "queue/compat/compat.h"
#include "queue/compat/flags.h"
#include "queue/steps/plan.h"
#include "queue/tasks/launcher.h"

#include <stdio.h>
#include <stdlib.h>

static const struct command *const commands[] = {
    &submit_command, &queue_command,    &wait_command,    &logs_command,   &cancel_command,
    &drain_command,  &resume_command,   &daemon_command,  &enter_command,  &update_command,
    &status_command, &downtime_command, &suspend_command, &reload_command, NULL};

static const struct slurm_command *const slurm_commands[] = {
    &sbatch_command,  &srun_command,  &squeue_command,   &sacct_command,
    &scancel_command, &sinfo_command, &scontrol_command, &sacctmgr_command,
    &sstat_command,   &seff_command,  &salloc_command,   &sbcast_command};

static int print_help(const struct slurm_command *command)
{
    printf("Usage: %s [OPTION...] %s\n\n"
           "This is jobcell's queue, with these options of Slurm's.\n",
           command->name, command->operands);
    if (command->submitter)
        job_options_print(command->submitter);
    else
        flags_print(command->flags);
    return 0;
}

/* Whether the first word is one of `forms`, or a job's options have the one of that name. */
static bool asks_for(const struct slurm_command *command, char **words, const char *name,
                     const char *forms)
{
    AUTO_STRINGS struct strings flags = {0};
    AUTO_STRINGS struct strings operands = {0};

    if (*words && text_has_word(forms, " ", *words))
        return true;
    return command->submitter &&
           job_options_parse(command->submitter, words, &flags, &operands) == 0 &&
           flags_has(&flags, name);
}

/* As Slurm's sbatch, srun and salloc have it. */
static int status_of_refusal(void)
{
    const char *chosen = getenv("SLURM_EXIT_ERROR");
    int status = chosen ? (int)(strtol(chosen, NULL, 10) & 0xff) : 0;

    if (error_code() == BAD_USAGE)
        return 255;
    return status ? status : 1;
}

static int speak_slurm(const struct slurm_command *command, char **words)
{
    fds_reserve_standard();
    signals_init();
    if (asks_for(command, words, "version", "-V --version"))
        return puts("slurm " SLURM_RELEASE " (jobcell " JOBCELL_VERSION ")") < 0;

    int status = asks_for(command, words, "help", "--help --usage") ? print_help(command)
                                                                    : command->main(words);

    if (status < 0)
        print_error(command->name);
    if (status < 0 && command->submitter)
        return status_of_refusal();
    return status < 0 || fflush(stdout) != 0 ? 1 : status;
}

int main(int argc, char **argv)
{
    if (argc > 1 && text_equal(path_name(argv[0]), "jobcell-queue") &&
        text_equal(argv[1], PLAN_VERB))
        return launcher_main(argv + 2, &pmi_server);
    for (size_t i = 0; argc > 0 && i < LENGTH(slurm_commands); i++) {
        const char *name = slurm_commands[i]->name;

        if (text_equal(path_name(argv[0]), name))
            return speak_slurm(slurm_commands[i], argv + 1);
        if (text_equal(argv[1], name))
            return speak_slurm(slurm_commands[i], argv + 2);
    }
    return command_main(commands, argc, argv);
}
