/* SQLite uses a partial index only for a statement that repeats its condition word for word, so
 * those conditions stand here as they do in the schema. */
#include "queue/store/jobs.h"

#include "base/memory.h"
#include "base/text.h"
#include "queue/store/backlog.h"
#include "queue/store/statement.h"

_Static_assert(WAIT_THROTTLE == 4, "the index `throttled` has this number");
_Static_assert((WAIT_TOO_LARGE | WAIT_RETRY) == 96, "the index `set_aside` has this number");

/* What the column `wish` adds to the state RUNNING. */
static const char *const wishes[STATES] = {[CANCELLING] = "cancel", [REQUEUING] = "requeue"};

static void read_later_columns(struct row *row, struct job *job)
{
    job->time_limit = row_number(row, "time_limit", 0);
    job->is_resized = row_number(row, "resized", false);
    job->gpu_type = text_copy_or_null(row_text(row, "gpu_type"));
    job->keeps_others_out = row_number(row, "keeps_others_out", false);
    job->mail = (unsigned)row_number(row, "mail", 0);
    job->front = row_number(row, "front", 0);
    job->nice = row_number(row, "nice", 0);
    job->is_preemptible = row_number(row, "preemptible", false);
    job->gpu_paths = text_copy_or_null(row_text(row, "gpu_paths"));
    job->mailed = (unsigned)row_number(row, "mailed", 0);
    job->charged = row_number(row, "charged", 0);
    job->preempted = row_number(row, "preempted", 0);
    job->passed = row_number(row, "passed", 0);
    job->passed_until = row_number(row, "passed_until", 0);
    job->suspended = row_number(row, "suspended", 0);
    job->suspended_for = row_number(row, "suspended_for", 0);
}

static void read_row(struct row *row, struct job *job)
{
    job->id = row_number(row, "id", 0);
    job->submission = row_number(row, "family", 0);
    job->task = row_number(row, "task", NO_TASK);
    job->uid = row_number(row, "uid", ANY_UID);
    job->share.of[CPUS] = row_number(row, "cpus", 0);
    job->share.of[MEMORY] = row_number(row, "memory", 0);
    job->share.of[GPUS] = row_number(row, "gpus", 0);
    job->share.of[SCRATCH] = row_number(row, "scratch", 0);
    job->span = row_number(row, "span", 0);
    if (state_parse(row_text(row, "state"), &job->state) < 0)
        database_spoil();
    job->wait_reasons = (unsigned)row_number(row, "blocks", 0);
    job->restarts = row_number(row, "restarts", 0);
    job->boot = text_copy_or_null(row_text(row, "boot"));
    job->cores = text_copy_or_null(row_text(row, "cores"));
    job->devices = text_copy_or_null(row_text(row, "devices"));

    const char *wish = row_text(row, "wish");

    for (enum state state = 0; wish && state < STATES; state++)
        if (job->state == RUNNING && text_equal(wishes[state], wish))
            job->state = state;
    job->warned = row_number(row, "warned", false);
    job->started = row_number(row, "started", 0);
    job->ended = row_number(row, "ended", 0);
    job->outcome.exit_code = row_number(row, "exit_code", UNKNOWN_FIGURE);
    job->outcome.signal = row_number(row, "signal", UNKNOWN_FIGURE);
    job->outcome.peak_memory = row_number(row, "peak_memory", UNKNOWN_FIGURE);
    job->note = text_copy_or_null(row_text(row, "note"));
    job->outcome.cpu_us = row_number(row, "cpu_us", UNKNOWN_FIGURE);
    job->outcome.resident = row_number(row, "resident", UNKNOWN_FIGURE);
    job->cancelled_by = row_number(row, "cancelled_by", NO_USER);
    read_later_columns(row, job);
}

int64_t jobs_next_id(void)
{
    return SQL("SELECT seq FROM sqlite_sequence WHERE name = 'jobs'") + 1;
}

/* With OR FAIL, SQLite keeps no journal to undo this one statement, which took most of its time. */
void jobs_insert(const struct job *job)
{
    SQL("INSERT OR FAIL INTO jobs (id, family, task, uid, cpus, memory, gpus, scratch, span,"
        " state, blocks, time_limit, gpu_type, keeps_others_out, mail, nice, preemptible)"
        " VALUES (:id, :submission, :task, :uid, :cpus, :memory, :gpus, :scratch, :span, :state,"
        " :wait_reasons, :time_limit, :gpu_type, :keeps_others_out, :mail, :nice, :preemptible)",
        NUMBER(":id", job->id), NUMBER(":submission", job->submission), NUMBER(":task", job->task),
        NUMBER(":uid", job->uid), NUMBER(":cpus", job->share.of[CPUS]),
        NUMBER(":memory", job->share.of[MEMORY]), NUMBER(":gpus", job->share.of[GPUS]),
        NUMBER(":scratch", job->share.of[SCRATCH]), NUMBER(":span", job->span),
        TEXT(":state", state_name(job->state)), NUMBER(":wait_reasons", job->wait_reasons),
        NUMBER(":time_limit", job->time_limit), TEXT(":gpu_type", job->gpu_type),
        NUMBER(":keeps_others_out", job->keeps_others_out), NUMBER(":mail", job->mail),
        NUMBER(":nice", job->nice), NUMBER(":preemptible", job->is_preemptible));
}

void jobs_delete(int64_t id)
{
    SQL("DELETE FROM jobs WHERE id = :id", NUMBER(":id", id));
}

bool jobs_read(int64_t id, struct job *job)
{
    AUTO_ROW struct row row = QUERY("SELECT * FROM jobs WHERE id = :id", NUMBER(":id", id));

    if (!row_next(&row))
        return false;
    read_row(&row, job);
    return true;
}

void jobs_update(const struct job *job)
{
    SQL("UPDATE jobs SET state = :state, wish = :wish, blocks = :wait_reasons,"
        " restarts = :restarts, boot = :boot, cores = :cores, devices = :devices, warned = :warned,"
        " started = :started, ended = :ended, exit_code = :exit_code, signal = :signal,"
        " peak_memory = :peak_memory, note = :note, cpu_us = :cpu_us, resident = :resident,"
        " cancelled_by = :cancelled_by, gpu_paths = :gpu_paths, mailed = :mailed,"
        " charged = :charged, preempted = :preempted, suspended = :suspended,"
        " suspended_for = :suspended_for, passed = :passed, passed_until = :passed_until"
        " WHERE id = :id",
        TEXT(":state", state_name(job->state)), TEXT(":wish", wishes[job->state]),
        NUMBER(":wait_reasons", job->wait_reasons), NUMBER(":restarts", job->restarts),
        TEXT(":boot", job->boot), TEXT(":cores", job->cores), TEXT(":devices", job->devices),
        NUMBER_UNLESS(":warned", job->warned, false), NUMBER_UNLESS(":started", job->started, 0),
        NUMBER_UNLESS(":ended", job->ended, 0),
        NUMBER_UNLESS(":exit_code", job->outcome.exit_code, UNKNOWN_FIGURE),
        NUMBER_UNLESS(":signal", job->outcome.signal, UNKNOWN_FIGURE),
        NUMBER_UNLESS(":peak_memory", job->outcome.peak_memory, UNKNOWN_FIGURE),
        NUMBER_UNLESS(":cpu_us", job->outcome.cpu_us, UNKNOWN_FIGURE),
        NUMBER_UNLESS(":resident", job->outcome.resident, UNKNOWN_FIGURE),
        NUMBER_UNLESS(":cancelled_by", job->cancelled_by, NO_USER), TEXT(":note", job->note),
        TEXT(":gpu_paths", job->gpu_paths), NUMBER(":mailed", job->mailed),
        NUMBER(":charged", job->charged), NUMBER(":preempted", job->preempted),
        NUMBER(":suspended", job->suspended), NUMBER(":suspended_for", job->suspended_for),
        NUMBER(":passed", job->passed), NUMBER(":passed_until", job->passed_until),
        NUMBER(":id", job->id));
}

void jobs_update_request(const struct job *job)
{
    SQL("UPDATE jobs SET cpus = :cpus, memory = :memory, gpus = :gpus, span = :span,"
        " time_limit = :time_limit, resized = :resized, front = :front, nice = :nice,"
        " preemptible = :preemptible WHERE id = :id",
        NUMBER(":cpus", job->share.of[CPUS]), NUMBER(":memory", job->share.of[MEMORY]),
        NUMBER(":gpus", job->share.of[GPUS]), NUMBER(":span", job->span),
        NUMBER(":time_limit", job->time_limit), NUMBER(":resized", job->is_resized),
        NUMBER(":front", job->front), NUMBER(":nice", job->nice),
        NUMBER(":preemptible", job->is_preemptible), NUMBER(":id", job->id));
}

bool jobs_resolve_tasks(int64_t submission, struct task_range tasks, struct id_range *range)
{
    AUTO_ROW struct row row =
        QUERY("SELECT (SELECT id FROM jobs INDEXED BY tasks WHERE family = :submission"
              " AND task BETWEEN :first AND :last ORDER BY task LIMIT 1) AS first,"
              " (SELECT id FROM jobs INDEXED BY tasks WHERE family = :submission"
              " AND task BETWEEN :first AND :last ORDER BY task DESC LIMIT 1) AS last"
              " FROM progress WHERE family = :submission",
              NUMBER(":submission", submission), NUMBER(":first", tasks.first),
              NUMBER(":last", tasks.last));

    *range = (struct id_range){submission};
    if (row_next(&row)) {
        range->first = row_number(&row, "first", 0);
        range->last = row_number(&row, "last", 0);
    }
    return range->first;
}

bool jobs_resolve(struct target target, struct id_range *range)
{
    if (target.task != NO_TASK)
        return jobs_resolve_tasks(target.id, (struct task_range){target.task, target.task}, range);

    AUTO_ROW struct row row =
        QUERY("SELECT family, last FROM jobs JOIN progress USING (family) WHERE id = :id",
              NUMBER(":id", target.id));

    *range = (struct id_range){0, target.id, target.id};
    if (!row_next(&row))
        return false;
    range->submission = row_number(&row, "family", 0);
    /* An array's first id stands for all of it, and any other for one task. */
    if (range->submission == target.id)
        range->last = row_number(&row, "last", target.id);
    return true;
}

bool jobs_any_unfinished(struct id_range range)
{
    return SQL("SELECT 1 FROM jobs INDEXED BY unfinished WHERE ended IS NULL"
               " AND family = :submission AND id BETWEEN :first AND :last LIMIT 1",
               RANGE(range));
}

/* From the end, since the first jobs are those that run. */
bool jobs_any_pending(struct id_range range)
{
    return SQL("SELECT 1 FROM jobs INDEXED BY unfinished WHERE ended IS NULL AND state = 'PENDING'"
               " AND family = :submission AND id BETWEEN :first AND :last ORDER BY id DESC LIMIT 1",
               RANGE(range));
}

/* job_exit_status, for the jobs in the index. */
#define STATUS "max(coalesce(exit_code, 1), 1)"
#define UNSUCCESSFUL                                                                               \
    " FROM jobs INDEXED BY unsuccessful WHERE ended IS NOT NULL AND state != 'COMPLETED' AND uid " \
    "= :uid"

/* It leaps from one status to the next, of which there are 255 at most. */
int64_t jobs_worst_status(int64_t uid, int64_t first, int64_t last)
{
    for (int64_t status = INT64_MAX;;) {
        status = SQL("SELECT " STATUS UNSUCCESSFUL " AND " STATUS " < :status ORDER BY " STATUS
                     " DESC LIMIT 1",
                     NUMBER(":uid", uid), NUMBER(":status", status));
        if (!status || SQL("SELECT 1" UNSUCCESSFUL " AND " STATUS
                           " = :status AND id BETWEEN :first AND :last LIMIT 1",
                           NUMBER(":uid", uid), NUMBER(":status", status), NUMBER(":first", first),
                           NUMBER(":last", last)))
            return status;
    }
}

int64_t jobs_status(struct id_range range)
{
    AUTO_JOB struct job job = {0};

    if (!jobs_read(range.first, &job))
        return 0;
    return range.first == range.last ? job_exit_status(&job)
                                     : jobs_worst_status(job.uid, range.first, range.last);
}

enum headway jobs_headway(struct id_range range)
{
    if (jobs_any_unfinished(range))
        return jobs_any_pending(range) ? SOME_PENDING : ALL_STARTED;
    return jobs_status(range) ? ALL_ENDED : ALL_SUCCEEDED;
}

bool jobs_any_unfinished_of(int64_t uid)
{
    return SQL("SELECT 1 FROM jobs INDEXED BY unfinished_of WHERE ended IS NULL AND uid = :uid"
               " LIMIT 1",
               NUMBER(":uid", uid));
}

/* Those that the backlog has yet to make count too. The last job of such a piece is there. */
int64_t jobs_count_unfinished_of(int64_t uid, int64_t most)
{
    return SQL("SELECT count(*) FROM (SELECT 1 FROM jobs INDEXED BY unfinished_of"
               " WHERE ended IS NULL AND uid = :uid LIMIT 0 + :most)",
               NUMBER(":uid", uid), NUMBER(":most", most)) +
           SQL("SELECT sum(backlog.last - first + (backlog.last != progress.last))"
               " FROM backlog JOIN progress USING (family) WHERE work = :work AND uid = :uid",
               NUMBER(":work", WORK_ADMIT), NUMBER(":uid", uid));
}

int64_t jobs_last_unfinished(struct id_range range)
{
    return SQL("SELECT id FROM jobs INDEXED BY unfinished WHERE ended IS NULL"
               " AND family = :submission AND id BETWEEN :first AND :last ORDER BY id DESC LIMIT 1",
               RANGE(range));
}

int64_t jobs_count_unfinished(struct id_range range, unsigned reasons)
{
    return SQL("SELECT count(*) FROM jobs INDEXED BY unfinished WHERE ended IS NULL"
               " AND blocks & :reasons = :reasons"
               " AND family = :submission AND id BETWEEN :first AND :last",
               RANGE(range), NUMBER(":reasons", reasons));
}

int64_t jobs_count_placed(int64_t submission)
{
    return SQL("SELECT count(*) FROM jobs INDEXED BY unfinished WHERE ended IS NULL"
               " AND family = :submission AND (state = 'RUNNING' OR NOT blocks & :reasons)",
               NUMBER(":submission", submission),
               NUMBER(":reasons", WAITS_OF_ITS_OWN | WAIT_THROTTLE));
}

/* Returns whether the visitor wants more. */
static bool visit_rows(struct row *row, int64_t last, stored_job_visitor *visit, void *context)
{
    while (row_next(row)) {
        AUTO_JOB struct job job = {0};

        read_row(row, &job);
        if (job.id > last || !visit(&job, context))
            return false;
    }
    return true;
}

void jobs_visit(struct job_filter filter, stored_job_visitor *visit, void *context)
{
    static const char all[] = "SELECT * FROM jobs WHERE id >= :first AND :uid IN (-1, uid)"
                              " ORDER BY id";
    /* A submission's ids are consecutive, so this index has the order of the ids too. */
    static const char unfinished[] =
        "SELECT * FROM jobs INDEXED BY unfinished WHERE ended IS NULL AND :uid IN (-1, uid) AND"
        " (family, id) >= ((SELECT family FROM jobs WHERE id >= :first ORDER BY id LIMIT 1), "
        ":first)"
        " ORDER BY family, id";
    AUTO_ROW struct row row = QUERY(filter.only_unfinished ? unfinished : all,
                                    NUMBER(":first", filter.first), NUMBER(":uid", filter.uid));

    visit_rows(&row, filter.last, visit, context);
}

#define READY_AND(condition)                                                                       \
    "SELECT * FROM jobs INDEXED BY ready WHERE state = 'PENDING' AND blocks = 0"                   \
    " AND uid = :uid AND preemptible = :preemptible AND (+front, +nice, +id) > (:front, :nice, "   \
    ":id)"                                                                                         \
    " AND " condition " ORDER BY front, nice, id"

/* In three stretches, since for the comparison of all three keys SQLite seeks only by the first
 * two, and would read past every task of an array. */
void jobs_visit_ready(struct place_in_line after, stored_job_visitor *visit, void *context)
{
    static const char *const stretches[] = {
        READY_AND("front = :front AND nice = :nice AND id > :id"),
        READY_AND("front = :front AND nice > :nice"),
        READY_AND("front > :front"),
    };

    for (size_t i = 0; i < LENGTH(stretches); i++) {
        AUTO_ROW struct row row = QUERY(
            stretches[i], NUMBER(":uid", after.uid), NUMBER(":preemptible", after.is_preemptible),
            NUMBER(":front", after.front), NUMBER(":nice", after.nice), NUMBER(":id", after.id));

        if (!visit_rows(&row, INT64_MAX, visit, context))
            return;
    }
}

struct ids jobs_list_active(void)
{
    return IDS("SELECT id FROM jobs WHERE state = 'RUNNING'");
}

/* It leaps from one user to the next, where DISTINCT might read every job. */
struct ids jobs_list_ready_users(void)
{
    struct ids uids = {0};

    for (int64_t above = 0;;) {
        above = SQL("SELECT uid + 1 FROM jobs WHERE state = 'PENDING' AND blocks = 0"
                    " AND uid >= :least ORDER BY uid LIMIT 1",
                    NUMBER(":least", above));
        if (!above)
            return uids;
        ids_add(&uids, above - 1);
    }
}

struct ids jobs_list_attached(int64_t submitted_before)
{
    return IDS("SELECT id FROM families INDEXED BY attached WHERE attached AND submitted < :time"
               " AND (SELECT state FROM jobs WHERE jobs.id = families.id) = 'PENDING'",
               NUMBER(":time", submitted_before));
}

struct ids jobs_list_set_aside(int64_t first, int64_t most)
{
    return IDS("SELECT id FROM jobs INDEXED BY set_aside WHERE blocks & 96 AND id >= :first"
               " ORDER BY id LIMIT 0 + :most",
               NUMBER(":first", first), NUMBER(":most", most));
}

int64_t jobs_first_throttled(int64_t submission)
{
    return SQL("SELECT id FROM jobs INDEXED BY throttled WHERE ended IS NULL AND blocks & 4"
               " AND family = :submission ORDER BY id LIMIT 1",
               NUMBER(":submission", submission));
}
