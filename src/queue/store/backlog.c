#include "queue/store/backlog.h"

#include "base/memory.h"
#include "base/text.h"
#include "queue/store/statement.h"

#include <inttypes.h>
#include <sys/param.h>

/* So that the place or the CPU of a task that is stopped goes to none of those after it. */
bool work_goes_backwards(enum work work)
{
    return work == WORK_CANCEL || work == WORK_HOLD || work == WORK_FORGET ||
           work == WORK_TAKE_PLACES;
}

static void insert(enum work work, struct id_range range, int64_t argument, const char *tasks)
{
    SQL("INSERT INTO backlog VALUES (NULL, :submission, :work, :first, :last, :argument, :tasks)",
        RANGE(range), NUMBER(":work", work), NUMBER(":argument", argument), TEXT(":tasks", tasks));
}

static char *format_tasks(const int64_t *tasks, int64_t count)
{
    AUTO_STRINGS struct strings parts = {0};

    if (tasks[count - 1] - tasks[0] == count - 1)
        return text_format("%" PRId64 "-%" PRId64, tasks[0], tasks[count - 1]);
    for (int64_t i = 0; i < count; i++)
        strings_add(&parts, text_format("%" PRId64, tasks[i]));
    return strings_join(&parts, ",");
}

void backlog_add(enum work work, struct id_range range, int64_t argument, const int64_t *tasks)
{
    int64_t count = (range.last - range.first + PIECE_SIZE) / PIECE_SIZE;

    for (int64_t i = 0; i < count; i++) {
        int64_t offset = (work_goes_backwards(work) ? count - 1 - i : i) * PIECE_SIZE;
        struct id_range part = {range.submission, range.first + offset};

        part.last = MIN(range.last, part.first + PIECE_SIZE - 1);

        AUTO_FREE char *list =
            tasks ? format_tasks(tasks + offset, part.last - part.first + 1) : NULL;

        insert(work, part, argument, list);
    }
}

void backlog_add_whole(enum work work, struct id_range range, int64_t argument)
{
    insert(work, range, argument, NULL);
}

static int check_piece(const struct piece *piece)
{
    int64_t size = piece->range.last - piece->range.first + 1;

    if (piece->work >= KINDS_OF_WORK || (piece->tasks.count && (int64_t)piece->tasks.count != size))
        return fail("the queue's database has damaged work for job %" PRId64, piece->range.first);
    return 0;
}

/* Returns its id, or 0. */
static int64_t read_next(int64_t submission, struct piece *piece)
{
    AUTO_ROW struct row row =
        QUERY("SELECT * FROM backlog WHERE family = :submission ORDER BY id LIMIT 1",
              NUMBER(":submission", submission));

    if (!row_next(&row))
        return 0;
    piece->work = (enum work)row_number(&row, "work", KINDS_OF_WORK);
    piece->range.submission = submission;
    piece->range.first = row_number(&row, "first", 0);
    piece->range.last = row_number(&row, "last", 0);
    piece->argument = row_number(&row, "argument", 0);

    const char *tasks = row_text(&row, "tasks");

    if ((tasks && array_parse(tasks, &piece->tasks) < 0) || check_piece(piece) < 0) {
        database_spoil();
        array_free(&piece->tasks);
        return 0;
    }
    return row_number(&row, "id", 0);
}

bool backlog_take(int64_t submission, struct piece *piece)
{
    int64_t id = read_next(submission, piece);

    if (id)
        SQL("DELETE FROM backlog WHERE id = :id", NUMBER(":id", id));
    return id;
}

bool backlog_has(int64_t submission)
{
    return backlog_next_submission(submission) == submission;
}

int64_t backlog_next_submission(int64_t least)
{
    return SQL("SELECT family + 1 FROM backlog WHERE family >= :least ORDER BY family LIMIT 1",
               NUMBER(":least", least)) -
           1;
}
