#include "queue/daemon/admission.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/units.h"
#include "cell/results/staging.h"
#include "job/spec.h"
#include "queue/array.h"
#include "queue/daemon/database.h"
#include "queue/daemon/jobs.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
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
    return staging_check(&spec->request.stage_ins, &spec->request.stage_outs);
}

static int check_fit(const struct daemon *daemon, const struct spec *spec, struct amounts *share)
{
    static const char *const names[] = {"CPUs", "of memory", "GPUs", "of scratch"};
    const struct config *config = daemon->config;
    const struct limits *limits = &spec->request.limits;
    struct amounts most = daemon->capacity;

    *share =
        (struct amounts){{spec->whole_node ? most.of[CPUS] : 0, limits->memory, spec->request.gpus,
                          limits->scratch ? limits->scratch : config->scratch}};
    share->of[CPUS] = MAX(share->of[CPUS], limits_whole_cpus(limits));
    if (config->max_scratch)
        most.of[SCRATCH] = MIN(most.of[SCRATCH], config->max_scratch);
    for (enum supply_kind kind = 0; kind < SUPPLY_KINDS; kind++) {
        if (share->of[kind] <= most.of[kind])
            continue;
        if (kind == CPUS || kind == GPUS)
            return fail("the job can never run: it asks for %" PRId64
                        " %s, and the queue has %" PRId64,
                        share->of[kind], names[kind], most.of[kind]);
        return fail("the job can never run: it asks for %s %s, and may have %s",
                    size_format(share->of[kind]).text, names[kind],
                    size_format(most.of[kind]).text);
    }
    if (config->max_shm && limits->shm > config->max_shm)
        return fail("--shm may be %s at most", size_format(config->max_shm).text);
    if (spec->request.bind && !daemon->has_cores)
        return fail("cannot enforce --bind: this queue hands out more CPUs than the machine has");
    if (limits->memory && !daemon->enforces_memory && !config->unenforced_memory)
        return fail("cannot enforce --mem; see `jobcell doctor`, or set UnenforcedMemory=yes to "
                    "schedule by it all the same");
    return 0;
}

static int64_t insert(const struct spec *spec, const struct user *user, struct amounts share,
                      const struct array *array, int64_t grace)
{
    AUTO_STRINGS struct strings items = {0};
    int64_t family = SQL("SELECT seq FROM sqlite_sequence WHERE name = 'jobs'") + 1;
    int64_t time = spec->request.limits.time;
    int blocks = (spec->hold ? BLOCK_HELD : 0) | (spec->dependency ? BLOCK_DEPENDENCY : 0) |
                 (spec->attached ? BLOCK_DETACHED : 0);
    size_t length = 0;

    spec_write(spec, &items);

    AUTO_FREE char *packed = items_pack(&items, &length);

    SQL("INSERT INTO families VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        NUMBER(family), TEXT(spec->token), NUMBER(clock_calendar()), TEXT(user->name),
        TEXT(spec->name), TEXT(spec->partition), TEXT(spec->account), TEXT(spec->comment),
        NUMBER(time), NUMBER(array->throttle), NUMBER(array->count), NUMBER(array->indexes[0]),
        NUMBER(array->indexes[array->count - 1]), NUMBER(spec->attached),
        NUMBER(spec->cancel_if_doomed), NUMBER(spec->requeue && !spec->attached),
        TEXT(spec->work_dir), TEXT(spec->output), TEXT(spec->error), BLOB(packed, length));
    for (int64_t i = 0; i < (int64_t)array->count; i++)
        SQL("INSERT INTO jobs (id, family, task, uid, cpus, memory, gpus, scratch, span, state, "
            "blocks)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 'PENDING', ?)",
            NUMBER(family + i), NUMBER(family), NUMBER(array->indexes[i]), NUMBER(user->uid),
            NUMBER(share.of[CPUS]), NUMBER(share.of[MEMORY]), NUMBER(share.of[GPUS]),
            NUMBER(share.of[SCRATCH]), NUMBER(time ? time + grace : 0),
            NUMBER(blocks | (array->throttle && i >= array->throttle ? BLOCK_THROTTLE : 0)));
    return spec->dependency && jobs_add_needs(family, spec->dependency) < 0 ? -1 : family;
}

static int64_t admit_for(const struct daemon *daemon, struct spec *spec, const struct user *user)
{
    AUTO_ARRAY struct array array = {0};
    const struct array single = {(int64_t[]){-1}, 1};
    struct amounts share;

    if (check_form(spec) < 0 || check_fit(daemon, spec, &share) < 0 ||
        (spec->array && array_parse(spec->array, &array) < 0))
        return -1;
    if (!spec->name)
        spec->name =
            text_format("%.64s", spec->argv.count ? path_name(spec->argv.items[0]) : "job");
    if (spec->token)
        text_replace(&spec->token, text_format("%" PRId64 " %s", user->uid, spec->token));

    int64_t earlier = SQL("SELECT id FROM families WHERE token = ?", TEXT(spec->token));

    return earlier ? earlier
                   : insert(spec, user, share, array.indexes ? &array : &single,
                            spec->request.grace >= 0 ? spec->request.grace : daemon->config->grace);
}

int64_t admit_job(const struct daemon *daemon, const struct strings *items, int64_t uid)
{
    AUTO_SPEC struct spec spec = {0};
    struct user user = {0};
    int64_t id = spec_read(items, &spec) < 0 || check_rights(&spec, uid, &user) < 0
                     ? -1
                     : admit_for(daemon, &spec, &user);

    free_pointer(&user.name);
    return id;
}
