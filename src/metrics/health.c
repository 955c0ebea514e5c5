#include "metrics/health.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "config/site.h"
#include "linux/disk.h"
#include "linux/event.h"
#include "linux/tool.h"
#include "metrics/prometheus.h"
#include "metrics/worker.h"
#include "record/bulletin.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

/* Each costs the controller a listing of its jobs. */
#define AUDIT_INTERVAL (10 * MINUTE)

/* What may hang with a disk. */
struct sounding {
    const struct config *config;
    bool has_disk;
    struct disk disk;
    int64_t config_errors;
    int64_t min_free;
};

/* The files may have changed since a collector read them. */
static void take_sounding(void *context)
{
    struct sounding *sounding = context;
    __attribute__((cleanup(config_free))) struct config now = {0};
    AUTO_SITE struct site site = {0};

    site_read(&site);
    config_load_for_scheduler(&now, sounding->config->node, &site, SCRUTINY_VALIDATE);
    sounding->config_errors = (int64_t)now.complaints.count;
    sounding->min_free = now.min_free;
    sounding->has_disk = *now.base_path == '/' && disk_look(now.base_path, &sounding->disk) == 0;
}

static void write_disk(FILE *out, const struct sounding *sounding)
{
    const struct disk *disk = &sounding->disk;

    prometheus_single(out, "base_size_bytes", "The disk of the base folder", (double)disk->size);
    prometheus_single(out, "base_free_bytes", "What is free on it", (double)disk->free);
    prometheus_single(out, "base_min_free_bytes", "MinFree", (double)sounding->min_free);
    if (disk->free_inodes >= 0)
        prometheus_single(out, "base_free_inodes", "Its free inodes", (double)disk->free_inodes);
}

static void write_bulletin(FILE *out, const struct config *config, int64_t config_errors)
{
    AUTO_STRINGS struct strings items = bulletin_read(config);

    prometheus_single(out, "node_unfit", "1 while the node takes no jobs",
                      items_text(&items, BULLETIN_FAULT, NULL) != NULL);
    /* Only a sweep sees what is wrong in namespace.yaml. */
    prometheus_single(out, "config_errors", "Settings that are wrong",
                      (double)MAX(config_errors, items_number(&items, BULLETIN_CONFIG_ERRORS, 0)));
    prometheus_single(out, "hung_steps", "Hung slurmstepd processes",
                      (double)items_number(&items, BULLETIN_HUNG_STEPS, 0));
    prometheus_single(out, "ended_steps_total", "Those that have been ended",
                      (double)items_number(&items, BULLETIN_ENDED_STEPS, 0));
    prometheus_single(out, "evicted_cells_total", "Held cells that have made way",
                      (double)items_number(&items, BULLETIN_EVICTED, 0));
    prometheus_declare(out, "refused_jobs_total", "Starts that were put off");
    prometheus_series(out, "refused_jobs_total", LABELS("cause", "fault"),
                      (double)items_number(&items, BULLETIN_REFUSED_FOR_FAULT, 0));
    prometheus_series(out, "refused_jobs_total", LABELS("cause", "busy"),
                      (double)items_number(&items, BULLETIN_REFUSED_FOR_NOW, 0));
}

static bool has_switched(void)
{
    AUTO_SITE struct site site = {0};

    return site_read(&site);
}

/* Lines of KIND=COUNT, or NULL. The audit fails at once on a machine without Slurm. */
static const char *audit_slurm(int64_t deadline)
{
    static struct tool_process process;
    static bool is_running;
    static int64_t next;
    static char *counts;
    AUTO_FREE char *jobcell = tool_beside("jobcell");
    const struct tool tool = {(const char *const[]){jobcell, "doctor", "--slurm", "--count", NULL},
                              AUDIT_INTERVAL, &counts};

    if (geteuid() != 0 || has_switched())
        return NULL;
    if (!is_running && clock_now() >= next) {
        is_running = tool_start(&tool, &process) == 0;
        next = clock_now() + AUDIT_INTERVAL;
    }
    if (is_running && (event_wait_child(&process.child, deadline) || clock_now() >= next)) {
        free_pointer(&counts);
        tool_finish(&tool, &process);
        is_running = false;
    }
    return counts;
}

static void write_leaks(FILE *out, const char *counts)
{
    AUTO_STRINGS struct strings items = strings_split(counts, "\n");

    prometheus_declare(out, "slurm_leaks", "What Slurm has left of jobs that are over");
    STRINGS_EACH (item, &items) {
        AUTO_FREE char *kind = text_copy_part(item, strcspn(item, "="));

        if (!text_equal(kind, "unseen"))
            prometheus_series(out, "slurm_leaks", LABELS("kind", kind),
                              (double)items_number(&items, kind, 0));
    }
    prometheus_single(out, "slurm_unseen", "Places that the audit could not look at",
                      (double)items_number(&items, "unseen", 0));
}

void health_write(FILE *out, const struct config *config, int64_t deadline)
{
    static struct worker worker;
    static struct sounding sounding;
    const char *leaks = audit_slurm(deadline);

    if (!worker.context) {
        sounding = (struct sounding){config};
        worker_start(&worker, take_sounding, &sounding);
    }

    const struct sounding *done = worker_collect(&worker, MAX(deadline, clock_now() + SECOND / 2));

    if (done && done->has_disk)
        write_disk(out, done);
    write_bulletin(out, config, done ? done->config_errors : 0);
    if (leaks)
        write_leaks(out, leaks);
}
