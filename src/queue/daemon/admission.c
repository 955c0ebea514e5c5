#include "queue/daemon/admission.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/units.h"
#include "cell/results/pairs.h"
#include "job/spec.h"
#include "queue/daemon/dependencies.h"
#include "queue/daemon/job_group.h"
#include "queue/daemon/mail.h"
#include "queue/daemon/node_choice.h"
#include "queue/model/array.h"
#include "queue/model/nice.h"
#include "queue/policy/share.h"
#include "queue/policy/span.h"
#include "queue/store/alarms.h"
#include "queue/store/database.h"
#include "queue/store/jobs.h"
#include "queue/store/progress.h"
#include "queue/store/submissions.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define LONGEST_GRACE (10 * MINUTE)
#define MOST_LABELS 64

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
    const char *const labels[] = {spec->token,   spec->name,    spec->partition,
                                  spec->account, spec->comment, spec->work_dir,
                                  spec->output,  spec->error,   spec->gpu_type};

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

/* Each listing reads them. A command line may be long, and is only shown, so it is cut. */
static int bound_labels(struct strings *labels)
{
    if (labels->count > MOST_LABELS)
        return fail("a job may have %d labels", MOST_LABELS);
    STRINGS_EACH (label, labels)
        label[strnlen(label, LONGEST_LABEL)] = '\0';
    return 0;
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
        .size = array->count ? (int64_t)array->count : 1,
        .first_task = array->count ? array->indexes[0] : NO_TASK,
        .last_task = array->count ? array->indexes[array->count - 1] : NO_TASK,
        .throttle = array->throttle,
        .attached = spec->attached,
        .cancel_if_doomed = spec->cancel_if_doomed,
        .requeue = (spec->requeue || spec->is_preemptible) && !spec->attached,
    };
}

static unsigned first_wait_reasons(const struct spec *spec, const struct dependencies *list)
{
    unsigned reasons = 0;

    if (spec->hold)
        reasons |= WAIT_HELD;
    if (list->count)
        reasons |= WAIT_DEPENDENCY;
    if (spec->begin > clock_calendar())
        reasons |= WAIT_BEGIN;
    if (spec->attached)
        reasons |= WAIT_CLIENT;
    return reasons;
}

/* Only the last job is stored now, and the backlog makes them all after its pattern. It reserves
 * the ids, and keeps the submission from counting as over until then. */
static void insert(const struct submission *submission, const struct spec *spec, struct job job,
                   const struct array *array)
{
    const struct id_range jobs = submission_jobs(submission);

    submissions_insert(submission, spec);
    progress_insert(submission, job.uid);
    backlog_add(WORK_ADMIT, jobs, job.wait_reasons, array->indexes);
    if (job.wait_reasons & WAIT_BEGIN)
        alarms_set((struct alarm){submission->id, .time = submission->begin});
    job.id = jobs.last;
    job.submission = submission->id;
    job.task = submission->last_task;
    job.wait_reasons = WAIT_ADMISSION;
    jobs_insert(&job);
}

/* Slurm's clients look for Slurm's words. */
static int refuse_as_slurm(const struct spec *spec, const char *words)
{
    return spec->speaks_slurm ? fail_in("%s", words) : -1;
}

/* Who submits, and what they are to be told. */
struct applicant {
    int64_t uid;
    struct user user; /* the job's */
    bool is_trial;
    struct strings *answer;
};

int admission_check_nice(int64_t nice, int64_t uid)
{
    if (nice < -MOST_NICE || nice > MOST_NICE)
        return fail("a job's niceness is from -%d to %d", MOST_NICE, MOST_NICE);
    if (nice < 0 && uid != geteuid())
        return fail("only the queue's administrator can give a job a niceness below 0");
    return 0;
}

/* Slurm would run the job whatever becomes of its mail, so this only warns. */
static int settle_mail(const struct config *config, const struct spec *spec,
                       const struct applicant *applicant, unsigned *types)
{
    const char *address = items_text(&spec->labels, "mail_user", applicant->user.name);

    if (mail_types_parse(items_text(&spec->labels, "mail_type", "NONE"), types) < 0)
        return fail_in("--mail-type");
    if (!*types || (config->mail_program && mail_is_address(address)))
        return 0;
    *types = 0;
    if (config->mail_program)
        strings_add(applicant->answer,
                    text_format("warning=no mail is sent: '%.80s' is no address", address));
    else
        items_add(applicant->answer, "warning", "no mail is sent: this machine has no MailProg");
    return 0;
}

static int describe_job(const struct daemon *daemon, struct spec *spec,
                        const struct applicant *applicant, struct job *job)
{
    if (share_settle_time(spec, daemon->config) < 0)
        return refuse_as_slurm(spec,
                               "Requested time limit is invalid (missing or exceeds some limit)");
    job->time_limit = spec->request.limits.time;
    job->span = span_of(&spec->request, daemon->config);
    job->gpu_type = spec->request.gpus ? spec->gpu_type : NULL;
    job->nice = items_number(&spec->labels, "nice", 0);
    job->is_preemptible = spec->is_preemptible;
    job->keeps_others_out = spec->keeps_others_out;
    if (share_for(spec, &daemon->machine, daemon->config, &job->share) < 0 ||
        admission_check_nice(job->nice, applicant->uid) < 0)
        return -1;
    if (job->gpu_type && !daemon->machine.gpu_types.count)
        strings_add(applicant->answer,
                    text_format("warning=the types of this machine's GPUs are not known, so any "
                                "will do for '%.40s'",
                                job->gpu_type));
    return settle_mail(daemon->config, spec, applicant, &job->mail);
}

static int check_count(const struct config *config, int64_t uid, const struct array *array)
{
    int64_t most = config->submissions_per_user;
    int64_t more = array->count ? (int64_t)array->count : 1;

    if (most && jobs_count_unfinished_of(uid, most) + more > most)
        return fail("one user may have %" PRId64 " jobs that wait or run (MaxSubmitJobsPerUser)",
                    most);
    return 0;
}

/* Returns the id that it would have. */
static int64_t answer_trial(const struct daemon *daemon, const struct spec *spec, struct job job,
                            struct strings *answer)
{
    job.id = jobs_next_id();

    int64_t start = outlook_for_trial(daemon, &job, spec->begin);

    if (start != NEVER)
        items_add_number(answer, "expected_start", start);
    items_add_number(answer, "cpus", job.share.of[CPUS]);
    return job.id;
}

static int64_t admit_for(const struct daemon *daemon, struct spec *spec,
                         const struct applicant *applicant)
{
    static const char bad_dependency[] = "Job dependency problem";
    const struct user *user = &applicant->user;
    AUTO_ARRAY struct array array = {0};
    AUTO_DEPENDENCIES struct dependencies dependencies = {0};
    struct job job = {.uid = user->uid, .state = PENDING};

    if (check_form(spec) < 0 || bound_labels(&spec->labels) < 0 ||
        describe_job(daemon, spec, applicant, &job) < 0)
        return -1;
    if (spec->array && array_parse(spec->array, &array) < 0)
        return refuse_as_slurm(spec, "Invalid job array specification");
    if (spec->dependency && dependencies_parse(spec->dependency, &dependencies) < 0)
        return refuse_as_slurm(spec, bad_dependency);
    if (applicant->is_trial)
        return answer_trial(daemon, spec, job, applicant->answer);
    if (!spec->name)
        spec->name =
            text_format("%.64s", spec->argv.count ? path_name(spec->argv.items[0]) : "job");
    if (spec->token)
        text_replace(&spec->token, text_format("%" PRId64 " %s", user->uid, spec->token));

    int64_t id = submissions_find(spec->token);

    if (id)
        return id;
    if (check_count(daemon->config, user->uid, &array) < 0)
        return refuse_as_slurm(spec, "QOSMaxSubmitJobPerUserLimit");
    if (database_check_room() < 0)
        return -1;

    const struct submission submission = submission_of(spec, user, &array);

    job.wait_reasons = first_wait_reasons(spec, &dependencies);
    insert(&submission, spec, job, &array);
    if (dependencies_add(&submission, &dependencies) < 0)
        return refuse_as_slurm(spec, bad_dependency);
    return submission.id;
}

int64_t admit_job(const struct daemon *daemon, const struct strings *items, int64_t uid,
                  struct strings *answer)
{
    AUTO_SPEC struct spec spec = {0};
    AUTO_USER struct user user = {0};

    if (spec_read(items, &spec) < 0 || check_rights(&spec, uid, &user) < 0 ||
        job_group_settle(uid, items_number(items, PEER_GID_KEY, -1), &user, &spec) < 0 ||
        node_choice_settle(daemon, &spec) < 0)
        return -1;
    return admit_for(daemon, &spec,
                     &(struct applicant){uid, user, items_text(items, TRIAL_KEY, NULL), answer});
}
