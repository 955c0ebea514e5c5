#include "queue/daemon/launch.h"

#include "base/file.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/units.h"
#include "job/variables.h"
#include "linux/gpu.h"
#include "linux/lock.h"
#include "queue/daemon/run_file.h"
#include "queue/steps/protocol.h"
#include "queue/store/jobs.h"
#include "queue/store/submissions.h"
#include "queue/wire.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <sys/param.h>
#include <unistd.h>

#define ROOM_FOR_REPORT (8 * KIB)

static struct strings variables_of(const struct daemon *daemon, const struct job *job,
                                   const struct submission *submission)
{
    struct job_facts facts = {
        .id = job->id,
        .restarts = job->restarts,
        .name = submission->name,
        .partition = submission->partition,
        .account = submission->account,
        .node = daemon->config->node,
        .uid = job->uid,
        .user = submission->user,
        .labels = &submission->labels,
        .started = job->started,
        .time_limit = job->time_limit,
        .cpus = job->share.of[CPUS],
        .memory = job->share.of[MEMORY],
        .gpus = job->share.of[GPUS],
        .gpu_numbers = job->devices,
        .array = {job->task == NO_TASK ? 0 : submission->id, job->task, submission->size,
                  submission->first_task, submission->last_task},
    };

    return job_variables(&facts);
}

static void fill_in(const struct daemon *daemon, const struct strings *variables, struct spec *spec)
{
    struct request *request = &spec->request;

    text_replace(&request->id, text_copy(items_text(variables, "SLURM_JOB_ID", "")));
    text_replace(&spec->input, job_file_name(spec->input, variables));
    text_replace(&spec->output, job_file_name(spec->output, variables));
    text_replace(&spec->error, job_file_name(spec->error, variables));
    strings_free(&request->pattern_values);
    request->pattern_values = job_pattern_values(variables);
    /* They would mislead a program, such as mpirun, in a job that did not come through sbatch. */
    STRINGS_EACH (variable, variables)
        if (spec->speaks_slurm)
            strings_add(&request->environment, text_copy(variable));
    items_add(&request->environment, "JOBCELL_ID", request->id);
    items_add(&request->environment, QUEUE_VARIABLE, daemon->config->state_dir);
    items_add(&request->environment, "JOBCELL_TASK",
              items_text(variables, "SLURM_ARRAY_TASK_ID", NULL));
    if (!daemon->machine.enforces_memory)
        request->limits.memory = 0;
    if (!daemon->machine.enforces_cpus || spec->whole_node)
        request->limits.cpu_thousandths = 0;
}

static void give_gpus(const struct daemon *daemon, const struct job *job, struct spec *spec)
{
    const struct strings *pool = &daemon->gpus.paths;

    spec->fenced = daemon->machine.enforces_gpus;
    spec->gpu_maker = pool->count && !spec->fenced ? gpu_maker(pool->items[0]) : GPU_OTHER;
    text_replace(&spec->request.chosen_gpus, text_copy_or_null(job->gpu_paths));
    free_pointer(&spec->gpu_numbers);
    if (spec->fenced || !daemon->machine.capacity.of[GPUS])
        return;
    spec->gpu_numbers = gpus_as_driver_numbers(daemon, job);
    /* For its hooks. */
    items_add(&spec->request.environment, "CUDA_VISIBLE_DEVICES", spec->gpu_numbers);
}

/* What its script was told of its size must change with that. */
static void resize(const struct job *job, struct submission *submission, struct spec *spec)
{
    struct strings *environment = &spec->request.environment;
    AUTO_STRINGS struct strings old = *environment;
    int64_t tasks = MAX(items_number(&submission->labels, "tasks", 1), 1);
    int64_t cpus_per_task = MAX(job->share.of[CPUS] / tasks, 1);

    spec->whole_node = false;
    spec->request.limits.cpu_thousandths = job->share.of[CPUS] * 1000;
    spec->request.gpus = job->share.of[GPUS];
    *environment = (struct strings){0};
    STRINGS_EACH (variable, &old) {
        if (item_value(variable, "SLURM_CPUS_PER_TASK"))
            items_add_number(environment, "SLURM_CPUS_PER_TASK", cpus_per_task);
        else if (!text_after(variable, "SLURM_MEM_PER_") && !text_after(variable, "SLURM_GPUS") &&
                 !text_after(variable, "SLURM_TRES_"))
            strings_add(environment, text_copy(variable));
    }
    if (items_text(&submission->labels, "cpus_per_task", NULL))
        items_add_number(&submission->labels, "cpus_per_task", cpus_per_task);
    items_add_number(&submission->labels, "mem_per_cpu", 0);
}

int launch_read_spec(const struct daemon *daemon, int64_t id, struct spec *spec)
{
    AUTO_JOB struct job job = {0};
    AUTO_SUBMISSION struct submission submission = {0};

    if (!jobs_read(id, &job) || !submissions_read(job.submission, &submission))
        return fail("cannot read job %" PRId64, id);
    if (submissions_read_spec(submission.id, spec) < 0)
        return -1;
    if (job.is_resized)
        resize(&job, &submission, spec);

    AUTO_STRINGS struct strings variables = variables_of(daemon, &job, &submission);

    text_replace(&spec->name, text_copy_or_null(submission.name));
    text_replace(&spec->label, job.task == NO_TASK
                                   ? NULL
                                   : target_format((struct target){submission.id, job.task}));
    spec->request.limits.time = job.time_limit;
    spec->request.limits.memory = job.share.of[MEMORY];
    /* Its output says how far it had come. */
    spec->append |= job.is_preemptible && job.restarts;
    give_gpus(daemon, &job, spec);
    text_replace(&spec->request.cores, TAKE(job.cores));
    spec->request.submitted = submission.submitted;
    spec->request.has_other_tasks = submission.size > 1;
    fill_in(daemon, &variables, spec);
    return 0;
}

/* `operand` may be NULL. `fds` become the descriptors from 0 on; -1 is /dev/null. Returns its PID.
 */
static pid_t spawn(const struct daemon *daemon, const char *verb, const char *operand,
                   const int *fds, int count)
{
    AUTO_FREE char *word = text_copy(verb);
    AUTO_FREE char *second_word = text_copy_or_null(operand);
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t signals;
    pid_t pid = 0;

    posix_spawn_file_actions_init(&actions);
    /* Ours are all above these: the first few are the database's and the sockets'. */
    for (int fd = 0; fd < count; fd++) {
        if (fds[fd] < 0)
            posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
        else
            posix_spawn_file_actions_adddup2(&actions, fds[fd], fd);
    }
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID);

    int code = posix_spawn(&pid, daemon->jobcell, &actions, &attributes,
                           (char *[]){daemon->jobcell, word, second_word, NULL}, environ);

    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    errno = code;
    return code ? fail_errno("cannot run %s", daemon->jobcell) : pid;
}

int launch(const struct daemon *daemon, const struct spec *spec, int64_t id, int attachment)
{
    AUTO_FREE char *path = run_file_path(daemon, id);
    AUTO_STRINGS struct strings items = {0};

    spec_write(spec, &items);

    AUTO_CLOSE int input = spec_pass_items(&items);

    if (input < 0)
        return -1;

    AUTO_CLOSE int run_file = file_open_private(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND);
    const int fds[] = {input, -1, -1, [RUN_FILE_FD] = run_file, [FIRST_ATTACHED_FD] = attachment};

    if (run_file < 0 || lock_try(run_file, 0) < 0)
        return fail_errno("cannot make %s", path);
    /* A job whose report could not be written would count as lost. */
    if (file_reserve_room(run_file, ROOM_FOR_REPORT) < 0)
        return fail_in("%s", path);
    return spawn(daemon, "queued", NULL, fds, attachment < 0 ? FIRST_ATTACHED_FD : LENGTH(fds));
}

int launch_step(const struct daemon *daemon, const struct strings *order,
                const struct strings *request, int attachment)
{
    AUTO_CLOSE int input = spec_pass_items(order);
    AUTO_CLOSE int request_file = spec_pass_items(request);
    const int fds[] = {input, -1,
                       -1, [STEP_ATTACHMENT_FD] = attachment, [STEP_REQUEST_FD] = request_file};

    return input < 0 || request_file < 0 ? -1 : spawn(daemon, "step", NULL, fds, LENGTH(fds));
}

pid_t launch_disclosure(const struct daemon *daemon, const struct strings *order, int attachment)
{
    AUTO_CLOSE int input = spec_pass_items(order);
    const int fds[] = {input, -1, -1, [DISCLOSURE_FD] = attachment};

    return input < 0 ? -1 : spawn(daemon, "disclose", NULL, fds, LENGTH(fds));
}

void launch_sweep(const struct daemon *daemon)
{
    spawn(daemon, "sweep", NULL, (const int[]){-1, -1, -1}, 3);
}

int launch_destroy(const struct daemon *daemon, const char *name)
{
    return spawn(daemon, "destroy", name, (const int[]){-1, -1, -1}, 3) < 0 ? -1 : 0;
}
