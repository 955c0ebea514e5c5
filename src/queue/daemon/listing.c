#include "queue/daemon/listing.h"

#include "base/items.h"
#include "base/memory.h"
#include "queue/daemon/database.h"
#include "queue/daemon/jobs.h"
#include "queue/daemon/schedule.h"

#include <string.h>

#define PAGE_BYTES (1 << 20)
#define OWN(column) " CASE WHEN ?3 IN (0, uid) THEN " #column " END " #column
#define COLUMNS                                                                                    \
    "SELECT jobs.id id, CASE WHEN task >= 0 THEN family END array, nullif(task, -1) task, uid, "   \
    "user, name,"                                                                                  \
    " partition, account, cpus, memory, gpus, scratch, time_limit, throttle, restarts, "           \
    "submitted, started, ended,"                                                                   \
    " exit_code, signal, peak_memory, cores, devices," OWN(comment) "," OWN(work_dir) "," OWN(     \
        output) "," OWN(error) "," OWN(note) ","                                                   \
                                             " CASE WHEN state = 'RUNNING' AND (note NOT NULL OR " \
                                             "wish NOT NULL) THEN 'COMPLETING' ELSE state END "    \
                                             "state,"                                              \
                                             " CASE WHEN state = 'RUNNING' AND note NOT NULL "     \
                                             "THEN 'Cleaning' WHEN state != 'PENDING' THEN NULL"   \
                                             " WHEN blocks & 1 THEN 'JobHeldUser' WHEN blocks & "  \
                                             "8 THEN 'DependencyNeverSatisfied' WHEN blocks & 2 "  \
                                             "THEN 'Dependency'"                                   \
                                             " WHEN blocks & 4 THEN 'JobArrayTaskLimit' WHEN "     \
                                             "blocks & 16 THEN 'WaitingForClient'"                 \
                                             " WHEN EXISTS (SELECT 1 FROM drain) THEN "            \
                                             "'ReqNodeNotAvail' WHEN ?4 IN (0, jobs.id) THEN "     \
                                             "'Resources' ELSE 'Priority' END reason "
#define REST " JOIN families ON families.id = family WHERE "

/* A family's ids are consecutive, so its index gives the unfinished jobs in order. */
static const char of_target[] = COLUMNS
    "FROM jobs" REST IS_TARGET " AND jobs.id > ?5 AND (?6 OR ended IS NULL) ORDER BY jobs.id";
static const char of_all[] = COLUMNS "FROM jobs" REST "jobs.id > ?5 AND ?6 ORDER BY jobs.id";
static const char of_unfinished[] = COLUMNS
    "FROM jobs INDEXED BY unfinished" REST "ended IS NULL AND NOT ?6 AND (family, jobs.id) >"
    " (coalesce((SELECT family FROM jobs WHERE id = ?5), 0), ?5) ORDER BY family, jobs.id";

void list_jobs(const struct daemon *daemon, int64_t uid, struct target target,
               const struct strings *request, struct strings *answer)
{
    bool all = items_number(request, "all", 0);
    const char *unnamed = all ? of_all : of_unfinished;
    size_t bytes = 0;
    int count = 0;

    EACH_ROW(row, target.id ? of_target : unnamed, NUMBER(target.id), NUMBER(target.task),
             NUMBER(uid), NUMBER(daemon->reserved), NUMBER(items_number(request, "after", 0)),
             NUMBER(all))
    {
        if (count++ == JOBS_PER_PAGE || bytes > PAGE_BYTES) {
            items_add(answer, "more", "1");
            break;
        }
        for (int column = 0; column < sqlite3_column_count(row); column++) {
            items_add(answer, sqlite3_column_name(row, column), row_text(row, column));
            bytes += (size_t)sqlite3_column_bytes(row, column);
        }
        items_add(answer, "node", daemon->config->node);
    }
}

void describe_node(const struct daemon *daemon, struct strings *answer)
{
    items_add(answer, "node", daemon->config->node);
    items_add_number(answer, "cpus", daemon->capacity.of[CPUS]);
    items_add_number(answer, "free_cpus", schedule_free_amounts(daemon).of[CPUS]);
    items_add_number(answer, "memory", daemon->capacity.of[MEMORY]);
    items_add_number(answer, "gpus", daemon->capacity.of[GPUS]);
    EACH_ROW(row, "SELECT reason FROM drain")
    items_add(answer, "drain", row_text(row, 0));
}
