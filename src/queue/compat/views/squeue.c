#include "base/items.h"
#include "base/memory.h"
#include "queue/compat/compat.h"
#include "queue/compat/flags.h"
#include "queue/compat/views/fields.h"

#include <inttypes.h>

#define FLAGS                                                                                      \
    "noheader,h format,o= jobs,j= job= user,u= me states,t= name,n= partition,p= array,r all,a "   \
    "long,l clusters,M="
#define USUAL "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R"
#define LONG "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R"

/* An array's pending tasks are gathered into one line, such as 12_[3-9]. */
struct table {
    const char *format;
    bool gathers;
    struct strings first; /* the job that the line stands for */
    struct strings ranges;
    int64_t from;
    int64_t to;
    int result;
};

static char *head_of(char letter, const void *context)
{
    const struct field *field = field_by_letter(letter);

    (void)context;
    return field ? text_copy(field->head) : NULL;
}

static char *value_of(char letter, const void *job)
{
    const struct field *field = field_by_letter(letter);

    return field ? field_value(field, job) : NULL;
}

static void end_range(struct table *table)
{
    strings_add(&table->ranges, table->from == table->to
                                    ? text_format("%" PRId64, table->to)
                                    : text_format("%" PRId64 "-%" PRId64, table->from, table->to));
}

static void print_gathered(struct table *table)
{
    if (!table->first.count)
        return;
    end_range(table);

    AUTO_FREE char *ranges = strings_join(&table->ranges, ",");
    bool throttled = items_number(&table->first, "throttle", 0);
    AUTO_FREE char *label = text_format("%s_[%s%s%s]", items_text(&table->first, "array", ""),
                                        ranges, throttled ? "%" : "",
                                        throttled ? items_text(&table->first, "throttle", "") : "");

    items_add(&table->first, "label", label);
    table->result |= format_print(table->format, value_of, &table->first);
    strings_free(&table->first);
    strings_free(&table->ranges);
}

static void print_job(const struct strings *job, void *context)
{
    struct table *table = context;
    int64_t task = items_number(job, "task", -1);
    bool gathered =
        table->gathers && task >= 0 && text_equal(items_text(job, "state", ""), "PENDING");

    if (table->result < 0)
        return;
    if (!gathered || items_number(job, "array", 0) != items_number(&table->first, "array", 0))
        print_gathered(table);
    if (!gathered) {
        table->result |= format_print(table->format, value_of, job);
    } else if (!table->first.count) {
        table->first = strings_copy(job);
        table->from = task;
    } else if (task != table->to + 1) {
        end_range(table);
        table->from = task;
    }
    table->to = task;
}

static int squeue(char **words)
{
    AUTO_STRINGS struct strings flags = {0};
    AUTO_STRINGS struct strings operands = {0};

    if (flags_parse(FLAGS, words, false, &flags, &operands) < 0)
        return -1;
    if (operands.count)
        return fail("Unrecognized option: %s", operands.items[0]);
    items_add(&flags, "jobs", items_text(&flags, "job", NULL));

    struct table table = {items_text(&flags, "format", flags_has(&flags, "long") ? LONG : USUAL),
                          !flags_has(&flags, "array")};

    if (!flags_has(&flags, "noheader") && format_print(table.format, head_of, NULL) < 0)
        return -1;

    int result = fields_each_job(&flags, flags_has(&flags, "states"), print_job, &table);

    print_gathered(&table);
    return result | table.result;
}

const struct slurm_command squeue_command = {"squeue", "", FLAGS, squeue};
