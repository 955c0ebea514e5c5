#include "queue/store/submissions.h"

#include "base/items.h"
#include "base/memory.h"
#include "queue/store/statement.h"

#include <inttypes.h>

void submissions_insert(const struct submission *submission, const struct spec *spec)
{
    AUTO_STRINGS struct strings items = {0};
    size_t length = 0;
    size_t labels_length = 0;

    spec_write(spec, &items);

    AUTO_FREE char *packed = items_pack(&items, &length);
    AUTO_FREE char *labels = items_pack(&submission->labels, &labels_length);

    SQL("INSERT INTO families VALUES (:id, :token, :submitted, :user, :name, :partition, :account,"
        " :comment, :time_limit, :throttle, :size, :first_task, :last_task, :attached,"
        " :cancel_if_doomed, :requeue, :work_dir, :output, :error, :spec)",
        NUMBER(":id", submission->id), TEXT(":token", spec->token),
        NUMBER(":submitted", submission->submitted), TEXT(":user", submission->user),
        TEXT(":name", submission->name), TEXT(":partition", submission->partition),
        TEXT(":account", submission->account), TEXT(":comment", submission->comment),
        NUMBER(":time_limit", submission->time_limit), NUMBER(":throttle", submission->throttle),
        NUMBER(":size", submission->size), NUMBER(":first_task", submission->first_task),
        NUMBER(":last_task", submission->last_task), NUMBER(":attached", submission->attached),
        NUMBER(":cancel_if_doomed", submission->cancel_if_doomed),
        NUMBER(":requeue", submission->requeue), TEXT(":work_dir", submission->work_dir),
        TEXT(":output", submission->output), TEXT(":error", submission->error),
        BLOB(":spec", packed, length));
    SQL("INSERT INTO details VALUES (:id, :begin, substr(:dependency, 1, 4096), :labels)",
        NUMBER(":id", submission->id), NUMBER(":begin", submission->begin),
        TEXT(":dependency", submission->dependency), BLOB(":labels", labels, labels_length));
}

void submissions_update(const struct submission *submission)
{
    SQL("UPDATE families SET name = :name, comment = :comment, throttle = :throttle WHERE id = :id",
        TEXT(":name", submission->name), TEXT(":comment", submission->comment),
        NUMBER(":throttle", submission->throttle), NUMBER(":id", submission->id));
    SQL("UPDATE progress SET name = :name WHERE family = :id", TEXT(":name", submission->name),
        NUMBER(":id", submission->id));
    /* One from version 1 has none. */
    SQL("INSERT OR IGNORE INTO details (family) VALUES (:id)", NUMBER(":id", submission->id));
    SQL("UPDATE details SET begins = :begin, dependency = substr(:dependency, 1, 4096)"
        " WHERE family = :id",
        NUMBER(":begin", submission->begin), TEXT(":dependency", submission->dependency),
        NUMBER(":id", submission->id));
}

bool submissions_read(int64_t id, struct submission *submission)
{
    AUTO_ROW struct row row =
        QUERY("SELECT submitted, user, name, partition, account, comment, time_limit, throttle,"
              " size, first, last, attached, cancel_if_doomed, requeue, work_dir, output, error,"
              " labels, dependency, begins FROM families LEFT JOIN details ON family = id"
              " WHERE id = :id",
              NUMBER(":id", id));

    if (!row_next(&row))
        return false;
    submission->id = id;
    submission->submitted = row_number(&row, "submitted", 0);
    submission->user = text_copy_or_null(row_text(&row, "user"));
    submission->name = text_copy_or_null(row_text(&row, "name"));
    submission->partition = text_copy_or_null(row_text(&row, "partition"));
    submission->account = text_copy_or_null(row_text(&row, "account"));
    submission->comment = text_copy_or_null(row_text(&row, "comment"));
    submission->time_limit = row_number(&row, "time_limit", 0);
    submission->throttle = row_number(&row, "throttle", 0);
    submission->size = row_number(&row, "size", 1);
    submission->first_task = row_number(&row, "first", NO_TASK);
    submission->last_task = row_number(&row, "last", NO_TASK);
    submission->attached = row_number(&row, "attached", false);
    submission->cancel_if_doomed = row_number(&row, "cancel_if_doomed", false);
    submission->requeue = row_number(&row, "requeue", false);
    submission->work_dir = text_copy_or_null(row_text(&row, "work_dir"));
    submission->output = text_copy_or_null(row_text(&row, "output"));
    submission->error = text_copy_or_null(row_text(&row, "error"));

    size_t length = 0;
    const char *labels = row_bytes(&row, "labels", &length);

    if (length)
        submission->labels = items_unpack(labels, length);
    submission->dependency = text_copy_or_null(row_text(&row, "dependency"));
    submission->begin = row_number(&row, "begins", 0);
    return true;
}

int submissions_read_spec(int64_t id, struct spec *spec)
{
    AUTO_ROW struct row row = QUERY("SELECT spec FROM families WHERE id = :id", NUMBER(":id", id));
    size_t length = 0;

    if (!row_next(&row))
        return fail("cannot read job %" PRId64, id);

    const char *packed = row_bytes(&row, "spec", &length);
    AUTO_STRINGS struct strings items = items_unpack(packed, length);

    return spec_read(&items, spec);
}

int64_t submissions_find(const char *token)
{
    return SQL("SELECT id FROM families WHERE token = :token", TEXT(":token", token));
}

bool submissions_cancel_if_doomed(int64_t id)
{
    return SQL("SELECT cancel_if_doomed FROM families WHERE id = :id", NUMBER(":id", id));
}

void submissions_forget(struct id_range jobs)
{
    SQL("DELETE FROM jobs WHERE id BETWEEN :first AND :last AND +family = :submission",
        RANGE(jobs));
    SQL("DELETE FROM needs WHERE family = :submission AND job BETWEEN :first AND :last",
        RANGE(jobs));
    if (jobs.first != jobs.submission)
        return;
    SQL("DELETE FROM needs WHERE family = :id", NUMBER(":id", jobs.submission));
    SQL("DELETE FROM alarms WHERE family = :id", NUMBER(":id", jobs.submission));
    SQL("DELETE FROM details WHERE family = :id", NUMBER(":id", jobs.submission));
    SQL("DELETE FROM families WHERE id = :id", NUMBER(":id", jobs.submission));
}
