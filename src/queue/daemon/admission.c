#include "queue/daemon/admission.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/units.h"
#include "cell/results/pairs.h"
#include "job/spec.h"
#include "queue/daemon/events.h"
#include "queue/model/array.h"
#include "queue/policy/share.h"
#include "queue/store/database.h"
#include "queue/store/jobs.h"
#include "queue/store/submissions.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define LONGEST_GRACE (10 * MINUTE)
#define LONGEST_LABEL 4096

/* In a cell that root builds, only the administrator chooses folders and back ends. */
static int check_rights(struct spec *spec, int64_t uid, struct user *user)
{
    struct request *request = &spec->request;

    if ((spec->user ? user_parse(spec->user, user) : user_of_uid(uid, user)) < 0)
        return fail_in("--user");
    if (user->uid != uid && uid != 0)
        return fail("--user: only root can run a job as another user");
    if (uid != geteuid() && (request->dirs.count || request->backend))
        return fail("in the machine's queue, only the administrator chooses --dirs and --backend");
    if (uid != geteuid() && request->sample_interval && request->sample_interval < SECOND)
        return fail("in the machine's queue, --sample must be at least 1s");
    if (uid != geteuid() && request->grace > LONGEST_GRACE)
        return fail("--grace may be %s at most", duration_format(LONGEST_GRACE).text);
    text_replace(&spec->user, text_format("%" PRId64, user->uid));
    return 0;
}

static int check_form(const struct spec *spec)
{
    const char *const labels[] = {spec->token,   spec->name,     spec->partition, spec->account,
                                  spec->comment, spec->work_dir, spec->output,    spec->error};

    for (size_t i = 0; i < LENGTH(labels); i++)
        if (labels[i] && strlen(labels[i]) > LONGEST_LABEL)
            return fail("a name or a path may have %d bytes", LONGEST_LABEL);
    if (spec->attached && spec->array)
        return fail("an array cannot be attached");
    if (spec->warning_signal >= NSIG)
        return fail("there is no such signal");
    if (request_check(&spec->request) < 0)
        return -1;
    return pairs_check(&spec->request.stage_ins, &spec->request.stage_outs);
}

static struct submission submission_of(const struct spec *spec, const struct user *user,
                                       const struct array *array)
{
    return (struct submission){
        .id = jobs_next_id(),
        .submitted = clock_calendar(),
        .user = user->name,
        .name = spec->name,
        .partition = spec->partition,
        .account = spec->account,
        .comment = spec->comment,
        .work_dir = spec->work_dir,
        .output = spec->output,
        .error = spec->error,
        .time_limit = spec->request.limits.time,
        .labels = spec->labels,
        .dependency = spec->dependency,
        .begin = spec->begin,
        .size = (int64_t)array->count,
        .first_task = array->indexes[0],
        .last_task = array->indexes[array->count - 1],
        .throttle = array->throttle,
        .attached = spec->attached,
        .cancel_if_doomed = spec->cancel_if_doomed,
        .requeue = spec->requeue && !spec->attached,
    };
}

/* All but its share, and what differs between an array's tasks. */
static struct job job_of(const struct spec *spec, int64_t uid, const struct config *config)
{
    const struct request *request = &spec->request;
    struct job job = {.uid = uid, .state = PENDING};

    if (request->limits.time)
        job.span = request->limits.time + (request->grace >= 0 ? request->grace : config->grace);
    if (spec->hold)
        job.wait_reasons |= WAIT_HELD;
    if (spec->dependency)
        job.wait_reasons |= WAIT_DEPENDENCY;
    if (spec->attached)
        job.wait_reasons |= WAIT_CLIENT;
    return job;
}

static int64_t insert(const struct spec *spec, const struct user *user, struct job job,
                      const struct array *array)
{
    const struct submission submission = submission_of(spec, user, array);

    submissions_insert(&submission, spec);
    job.submission = submission.id;
    for (int64_t i = 0; i < submission.size; i++) {
        job.id = submission.id + i;
        job.task = array->indexes[i];
        if (array->throttle && i == array->throttle)
            job.wait_reasons |= WAIT_THROTTLE;
        jobs_insert(&job);
    }
    return submission.id;
}

static int64_t admit_for(const struct daemon *daemon, struct spec *spec, const struct user *user)
{
    AUTO_ARRAY struct array array = {0};
    AUTO_DEPENDENCIES struct dependencies dependencies = {0};
    const struct array single = {(int64_t[]){NO_TASK}, 1};
    struct job job = job_of(spec, user->uid, daemon->config);

    if (check_form(spec) < 0 || share_for(spec, &daemon->machine, daemon->config, &job.share) < 0 ||
        (spec->array && array_parse(spec->array, &array) < 0) ||
        (spec->dependency && dependencies_parse(spec->dependency, &dependencies) < 0))
        return -1;
    if (!spec->name)
        spec->name =
            text_format("%.64s", spec->argv.count ? path_name(spec->argv.items[0]) : "job");
    if (spec->token)
        text_replace(&spec->token, text_format("%" PRId64 " %s", user->uid, spec->token));

    int64_t id = submissions_find(spec->token);

    if (id)
        return id;
    if (database_check_room() < 0)
        return -1;
    id = insert(spec, user, job, array.indexes ? &array : &single);
    return events_add_dependencies(id, &dependencies) < 0 ? -1 : id;
}

int64_t admit_job(const struct daemon *daemon, const struct strings *items, int64_t uid)
{
    AUTO_SPEC struct spec spec = {0};
    AUTO_USER struct user user = {0};

    if (spec_read(items, &spec) < 0 || check_rights(&spec, uid, &user) < 0)
        return -1;
    return admit_for(daemon, &spec, &user);
}
