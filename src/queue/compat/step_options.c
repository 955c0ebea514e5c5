#include "queue/compat/step_options.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/units.h"
#include "linux/rlimits.h"
#include "linux/tool.h"
#include "queue/client/client.h"
#include "queue/client/step_run.h"
#include "queue/compat/allocation.h"
#include "queue/compat/export.h"
#include "queue/compat/flags.h"
#include "queue/compat/job_options.h"
#include "queue/compat/option_folding.h"
#include "queue/steps/order.h"
#include "queue/steps/plan.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#define PMIX_PROGRAM "jobcell-pmix"

static bool has_pmix(void)
{
    AUTO_FREE char *program = tool_beside(PMIX_PROGRAM);

    return access(program, X_OK) == 0;
}

/* Slurm's names have the library's version too, as in pmix_v4. */
static bool wants_pmix(const struct strings *flags)
{
    const char *mpi = items_text(flags, "mpi", "none");

    return text_equal(mpi, "pmix") || text_after(mpi, "pmix_v");
}

int step_options_list_mpi(void)
{
    printf("MPI plugin types are...\n\tnone\n\tpmi2\n%s", has_pmix() ? "\tpmix\n" : "");
    return 0;
}

int step_options_patience(const struct strings *flags, int64_t *patience)
{
    const char *text = items_text(flags, "immediate", NULL);
    int64_t seconds = 0;

    if (text && *text && count_parse(text, &seconds) < 0)
        return fail_in("--immediate");
    *patience = text ? seconds * SECOND : NEVER;
    return 0;
}

int step_options_check(struct strings *flags)
{
    const char *mpi = items_text(flags, "mpi", "none");
    const char *mode = items_text(flags, "open-mode", "truncate");

    if (wants_pmix(flags) && !has_pmix())
        return fail("--mpi=%.20s needs " PMIX_PROGRAM ": build with OpenPMIx, or use mpirun", mpi);
    if (!wants_pmix(flags) && !text_has_word("none pmi2", " ", mpi))
        return fail("cannot honour --mpi=%.20s; there are none, pmi2 and pmix", mpi);
    if (*mode != 'a' && *mode != 't')
        return fail("--open-mode is append or truncate");
    if (flags_read(flags, "wait", count_parse, &(int64_t){0}) < 0)
        return -1;
    if (flags_has(flags, "pty") && !isatty(STDIN_FILENO)) {
        if (!getenv(QUEUED_SRUN_VARIABLE))
            fputs("srun: error: Not using a pseudo-terminal, disregarding --pty option\n", stderr);
        option_drop("pty", flags);
    }
    return 0;
}

static int refuse_job_options(const struct strings *flags)
{
    static const char *const for_jobs[] = {"scratch", "shm", "stage-in", "stage-out"};

    for (size_t i = 0; i < LENGTH(for_jobs); i++)
        if (job_options_typed(flags, for_jobs[i]))
            return fail("--%s is for a whole job; give it to sbatch", for_jobs[i]);
    return 0;
}

struct step {
    const struct strings *flags;
    struct shape shape;
    bool is_whole_job;       /* the job was made for it, with these options */
    struct strings launcher; /* its words */
    struct strings environment;
};

static void step_free(struct step *step)
{
    strings_free(&step->launcher);
    strings_free(&step->environment);
}

static void plan_tasks(struct step *step, const struct strings *command, bool is_supervised)
{
    const struct shape *shape = &step->shape;
    struct strings *words = &step->launcher;

    strings_free(words);
    strings_add(words, tool_beside(wants_pmix(step->flags) ? PMIX_PROGRAM : "jobcell-queue"));
    if (!wants_pmix(step->flags))
        strings_add(words, text_copy(PLAN_VERB));
    /* The whole line may be longer than Linux lets one word be. */
    STRINGS_EACH (flag, step->flags)
        if (!item_value(flag, "submit-line"))
            strings_add(words, text_copy(flag));
    items_add_number(words, "ntasks", MAX(shape->tasks, 1));
    items_add_number(words, "gpus-per-task", shape->gpus_per_task);
    items_add_number(words, PLAN_THREADS, MAX(shape->cpus_per_task, 1) * shape->threads_per_cpu);
    items_add(words, PLAN_UNSUPERVISED, is_supervised ? NULL : "");
    strings_add(words, text_copy("--"));
    STRINGS_EACH (word, command)
        strings_add(words, text_copy(word));
}

static struct step_demand demand_of(const struct step *step)
{
    const struct strings *flags = step->flags;
    const struct shape *shape = &step->shape;
    bool is_exact = flags_has(flags, "exact") || flags_has(flags, "exclusive") ||
                    job_options_typed(flags, "cpus-per-task") ||
                    job_options_typed(flags, "cpus-per-gpu") ||
                    job_options_typed(flags, "threads-per-core");

    return (struct step_demand){
        .portion = {shape->cpus, shape->memory, shape->gpus},
        .memory_per_cpu =
            shape->memory_per_cpu > 0 ? shape->memory_per_cpu / shape->threads_per_cpu : NOT_GIVEN,
        .is_exact = is_exact && !step->is_whole_job && !flags_has(flags, "whole"),
        .overlaps = flags_has(flags, "overlap"),
    };
}

static int describe(const struct step *step, const char *command, struct strings *request)
{
    const struct strings *flags = step->flags;
    struct step_demand demand = demand_of(step);
    AUTO_FREE char *work_dir = path_absolute(items_text(flags, "chdir", "."));
    AUTO_FREE char *gpu_type = shape_gpu_types(flags);
    AUTO_STRINGS struct strings rlimits = {0};
    const char *propagated = items_text(flags, "propagate", "");
    int64_t patience = NEVER;
    mode_t mask = umask(0);

    umask(mask);
    if (!work_dir || step_options_patience(flags, &patience) < 0 ||
        rlimits_capture(*propagated ? propagated : "ALL", &rlimits) < 0)
        return -1;
    /* The job's own limit is the one to meet. */
    if (step->is_whole_job)
        demand.portion.memory = demand.memory_per_cpu = NOT_GIVEN;
    order_write_demand(&demand, request);
    items_add(request, "name",
              job_options_typed(flags, "job-name") ? items_text(flags, "job-name", "")
                                                   : path_name(command));
    items_add(request, "gpu_type", gpu_type);
    items_add_number(request, "tasks", MAX(step->shape.tasks, 1));
    items_add_number(request, "time", step->is_whole_job ? 0 : MAX(step->shape.time, 0));
    items_add_number(request, "patience", patience == NEVER ? -1 : patience);
    items_add_number(request, "umask", mask);
    items_add(request, "work_dir", work_dir);
    STRINGS_EACH (limit, &rlimits)
        items_add(request, "rlimit", limit);
    STRINGS_EACH (variable, &step->environment)
        items_add(request, "variable", variable);
    STRINGS_EACH (word, &step->launcher)
        items_add(request, "argument", word);
    return 0;
}

/* A job does not depend on its daemon. We are in its cell, so the tasks can still run. */
static int run_unsupervised(struct step *step, const struct strings *command)
{
    /* Under a daemon that knows no steps, this is how it has always been. */
    if (error_code() != ENOSYS)
        fprintf(stderr, "srun: warning: %s; running the tasks on all that the job has\n",
                error_text());
    plan_tasks(step, command, false);
    strings_add(&step->launcher, NULL);
    strings_add(&step->environment, NULL);
    if (chdir(items_text(step->flags, "chdir", ".")) < 0)
        return fail_errno("--chdir");
    execve(step->launcher.items[0], step->launcher.items, step->environment.items);
    return fail_errno("cannot run %s", step->launcher.items[0]);
}

int step_options_run(const struct strings *given, const struct strings *command,
                     const char *speaker)
{
    AUTO_STRINGS struct strings flags = strings_copy(given);
    __attribute__((cleanup(step_free))) struct step step = {
        &flags, .is_whole_job = getenv(QUEUED_SRUN_VARIABLE)};
    AUTO_STRINGS struct strings request = {0};

    unsetenv(QUEUED_SRUN_VARIABLE);
    /* The job has started there. */
    if (step.is_whole_job)
        option_drop("chdir", &flags);
    if ((!step.is_whole_job && refuse_job_options(&flags) < 0) ||
        allocation_shape(&flags, &step.shape) < 0)
        return -1;
    for (char **variable = environ; *variable; variable++)
        strings_add(&step.environment, text_copy(*variable));
    export_for_step(&flags, &step.environment);
    plan_tasks(&step, command, true);
    if (describe(&step, command->items[0], &request) < 0)
        return -1;

    const struct step_run run = {
        .job = items_text(&flags, "jobid", ""),
        .request = &request,
        .speaker = speaker,
        .is_quiet = flags_has(&flags, "quiet"),
        .with_terminal = flags_has(&flags, "pty"),
        .passes_terminal = flags_has(&flags, "pty") && step.is_whole_job,
        .ends_on_interrupt = flags_has(&flags, "quit-on-interrupt"),
    };
    int status = step_run(&run);

    if (status < 0 && (error_code() == ENOSYS || error_code() == ENOTCONN) &&
        text_equal(getenv("JOBCELL_ID"), run.job))
        return run_unsupervised(&step, command);
    return status;
}
