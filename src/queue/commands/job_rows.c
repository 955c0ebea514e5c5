#include "queue/commands/job_rows.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/units.h"
#include "queue/client/client.h"

void job_rows_json(struct json *json, const struct strings *job)
{
    static const char *const texts[] = {"user",     "name",  "state", "reason",  "note",
                                        "work_dir", "cores", "why",   "gpu_type"};
    static const char *const counts[] = {"id",     "array", "task", "uid",     "exit_code",
                                         "signal", "cpus",  "gpus", "restarts"};
    static const char *const times[] = {"submitted", "started", "ended", "expected_start"};
    AUTO_FREE char *output = job_file(job, "output");
    int64_t memory = items_number(job, "memory", 0);
    int64_t limit = items_number(job, "time_limit", 0);

    for (size_t i = 0; i < LENGTH(counts); i++)
        json_count(json, counts[i], items_number(job, counts[i], -1));
    for (size_t i = 0; i < LENGTH(texts); i++)
        json_string(json, texts[i], items_text(job, texts[i], NULL));
    for (size_t i = 0; i < LENGTH(times); i++)
        json_ratio(json, times[i], items_number(job, times[i], -1), SECOND);
    json_count(json, "memory_bytes", memory ? memory : -1);
    json_ratio(json, "time_limit_seconds", limit ? limit : -1, SECOND);
    json_integer(json, "nice", items_number(job, "nice", 0));
    json_bool(json, "preemptible", items_number(job, "preemptible", false));
    json_string(json, "output", output);
}

char *job_rows_time(const struct strings *job)
{
    if (!items_text(job, "started", NULL))
        return text_copy("-");
    return text_copy(duration_format(job_elapsed(job) / SECOND * SECOND).text);
}

char *job_rows_why(const struct strings *job)
{
    const char *why = items_text(job, "why", NULL);
    const char *dependency = items_text(job, "dependency", NULL);

    if (items_text(job, "note", NULL))
        return text_copy(items_text(job, "note", ""));
    if (why && dependency)
        return text_format("%s: %s", why, dependency);
    if (why || items_text(job, "reason", NULL))
        return text_copy(why ? why : items_text(job, "reason", ""));
    if (items_number(job, "exit_code", 0))
        return text_format("exit code %s", items_text(job, "exit_code", ""));
    return text_copy("");
}
