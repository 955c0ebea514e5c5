/* seff: how much of its CPUs and memory a job has used. */
#include "base/clock.h"
#include "base/items.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/units.h"
#include "queue/compat/compat.h"
#include "queue/compat/flags.h"
#include "queue/compat/views/fields.h"
#include "queue/compat/views/owner.h"
#include "queue/compat/views/steps.h"

#include <inttypes.h>
#include <sys/param.h>

#define NOT_FOUND 2

static struct quantity write_size(int64_t bytes)
{
    const char *unit = bytes ? "KMGTP" : "M";
    double amount = (double)bytes / KIB;
    struct quantity size;

    for (; amount >= 1024 && unit[1]; unit++)
        amount /= 1024;
    snprintf(size.text, sizeof size.text, "%.2f %cB", amount, *unit);
    return size;
}

static char *write_seconds(int64_t seconds)
{
    const struct value span = value_of(VALUE_SPAN, seconds * SECOND);

    return value_write(&span, &(struct style){VIEW_SACCT});
}

static double percent(int64_t part, int64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

static void print_identity(const struct strings *job)
{
    const char *state = items_text(job, "state", "");
    int64_t cpus = items_number(job, "cpus", 1);
    int64_t code = items_number(job, "signal", 0) ? 0 : items_number(job, "exit_code", 0);
    AUTO_FREE char *label = job_label(job);

    print_line("Job ID: %s", items_text(job, "id", ""));
    if (flags_has(job, "task"))
        print_line("Array Job ID: %s", label);
    print_line("Cluster: " CLUSTER);
    print_line("User/Group: %s/%s", items_text(job, "user", ""), owner_group(job)->name);
    if (flags_has(job, "ended"))
        print_line("State: %s (exit code %" PRId64 ")", state, code);
    else
        print_line("State: %s", state);
    if (cpus == 1)
        puts("Cores: 1");
    else
        printf("Nodes: 1\nCores per node: %" PRId64 "\n", cpus);
}

/* The percentage is from exact times, so that it means something for a job of a few seconds. */
static void print_cpu(const struct strings *job, int64_t used)
{
    int64_t elapsed = job_elapsed(job);
    int64_t cpus = items_number(job, "cpus", 1);
    AUTO_FREE char *used_text = write_seconds((used + SECOND / 2) / SECOND);
    AUTO_FREE char *granted_text = write_seconds(elapsed / SECOND * cpus);
    AUTO_FREE char *elapsed_text = write_seconds(elapsed / SECOND);

    printf("CPU Utilized: %s\n", used_text);
    printf("CPU Efficiency: %.2f%% of %s core-walltime\n", percent(used, elapsed * cpus),
           granted_text);
    printf("Job Wall-clock time: %s\n", elapsed_text);
}

static void print_memory(const struct strings *job, int64_t used)
{
    int64_t granted = items_number(job, "memory", 0);
    bool is_per_cpu = flags_has(job, "mem_per_cpu");
    int64_t shares = is_per_cpu ? MAX(items_number(job, "cpus", 1), 1) : 1;

    printf("Memory Utilized: %s\n", write_size(used).text);
    printf("Memory Efficiency: %.2f%% of %s (%s/%s)\n", percent(used, granted),
           write_size(granted).text, write_size(granted / shares).text,
           is_per_cpu ? "core" : "node");
}

static int print_efficiency(const struct strings *job)
{
    AUTO_STEPS struct steps steps = {0};
    int64_t cpu_us = 0;
    int64_t resident = items_number(job, "resident", 0);

    if (steps_read(job, &steps) < 0)
        return -1;
    for (size_t i = 0; i < steps.count; i++) {
        const struct strings *step = &steps.rows[i];

        /* Only the largest task's memory is known, so each counts as that large. */
        resident =
            MAX(resident, items_number(step, "resident", 0) * items_number(step, "tasks", 1));
        cpu_us += items_number(step, "cpu_us", 0);
    }
    print_identity(job);
    if (text_equal(items_text(job, "state", ""), "PENDING"))
        return puts("Efficiency not available for jobs in the PENDING state.") < 0;
    print_cpu(job, items_number(job, "cpu_us", cpu_us) / 1000);
    print_memory(job, resident);
    if (!flags_has(job, "ended"))
        puts("WARNING: The job is still running, so these figures are not final.");
    return 0;
}

static int seff(char **words)
{
    AUTO_STRINGS struct strings flags = {0};
    AUTO_STRINGS struct strings operands = {0};
    AUTO_STRINGS struct strings job = {0};

    if (flags_parse("", words, false, &flags, &operands) < 0)
        return -1;
    if (operands.count != 1)
        return fail("give one job's id");
    if (client_read_job(operands.items[0], &job) < 0)
        return -1;
    if (job.count)
        return print_efficiency(&job);
    fputs("Job not found.\n", stderr);
    return NOT_FOUND;
}

const struct slurm_command seff_command = {"seff", "ID", "", seff};
