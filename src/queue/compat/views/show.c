#include "queue/compat/views/show.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/items.h"
#include "base/log.h"
#include "base/memory.h"
#include "config/hostlist.h"
#include "queue/compat/flags.h"
#include "queue/compat/views/gathering.h"
#include "queue/compat/views/hostnames.h"
#include "queue/compat/views/node.h"
#include "queue/compat/views/record.h"
#include "queue/compat/views/selection.h"
#include "queue/compat/views/steps.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct showing {
    const char *name; /* or NULL for all */
    struct record_layout layout;
    size_t count;
};

static void print_record(const struct strings *row, void *context)
{
    struct showing *showing = context;

    record_layout_print(&showing->layout, row);
    showing->count++;
}

static int show_jobs(struct showing *showing)
{
    const char *name = showing->name;
    AUTO_SELECTION struct selection selection = {.finished_too = name};
    struct gathering gathering = {print_record, showing, name && strchr(name, '_')};

    if (selection_name(name, &selection) < 0)
        return -1;

    int result = selection_each_job(&selection, gathering_add, &gathering);

    gathering_flush(&gathering);
    if (result < 0 || showing->count)
        return result;
    return name ? fail("Invalid job id specified") : puts("No jobs in the system") < 0;
}

static int show_steps(struct showing *showing)
{
    AUTO_SELECTION struct selection selection = {0};

    if (selection_name(showing->name, &selection) < 0 ||
        steps_each_running(&selection, print_record, showing) < 0)
        return -1;
    if (showing->count)
        return 0;
    if (!showing->name)
        return puts("No job steps in the system") < 0;
    print_line("Job step %s not found", showing->name);
    return 1;
}

static int show_node(struct showing *showing)
{
    AUTO_STRINGS struct strings node = {0};
    const char *name = showing->name;

    if (node_read(&node) < 0)
        return -1;
    if (name && !text_equal(name, items_text(&node, "host", "")) &&
        hostlist_contains(name, items_text(&node, "node", "")) <= 0) {
        print_line("Node %s not found", name);
        return 1;
    }
    print_record(&node, showing);
    return 0;
}

/* A job may name any partition, so each name stands for this machine. */
static int show_partition(struct showing *showing)
{
    AUTO_STRINGS struct strings node = {0};

    if (node_read(&node) < 0)
        return -1;
    items_add(&node, "partition", showing->name);
    print_record(&node, showing);
    return 0;
}

static int show_config(struct showing *showing)
{
    const struct style style = {VIEW_SHOW_CONFIG};
    const struct value now = value_of(VALUE_DATE, clock_calendar());
    AUTO_FREE char *date = value_write(&now, &style);
    AUTO_FREE struct term *terms = fields_of_view(style.view);
    AUTO_STRINGS struct strings node = {0};

    (void)showing;
    if (node_read(&node) < 0)
        return -1;
    printf("Configuration data as of %s\n", date);
    for (const struct term *term = terms; term->field; term++) {
        AUTO_FREE char *text = field_text(*term, &node, &style);

        printf("%-23s = %s\n", term->spelling->name, text);
    }
    return 0;
}

static int show_reservation(struct showing *showing)
{
    const struct style style = {VIEW_SHOW_CONFIG};
    AUTO_STRINGS struct strings node = {0};

    if (node_read(&node) < 0)
        return -1;

    const char *name = items_text(&node, "downtime", NULL);
    int64_t start = items_number(&node, "downtime_start", 0);
    /* Slurm counts no end as one in a year. */
    int64_t end = items_number(&node, "downtime_end", start + 365 * DAY);
    AUTO_FREE char *from = value_write(&(struct value){VALUE_DATE, start}, &style);
    AUTO_FREE char *until = value_write(&(struct value){VALUE_DATE, end}, &style);
    AUTO_FREE char *length = value_write(&(struct value){VALUE_SPAN, end - start}, &style);

    if (showing->name && !text_equal(showing->name, name)) {
        print_line("Reservation %s not found", showing->name);
        return 1;
    }
    if (!name)
        return puts("No reservations in the system") < 0;
    print_line("ReservationName=%s StartTime=%s EndTime=%s Duration=%s", name, from, until, length);
    print_line("   Nodes=%s NodeCnt=1 Flags=MAINT,ALL_NODES State=%s",
               items_text(&node, "node", ""), clock_calendar() >= start ? "ACTIVE" : "INACTIVE");
    return 0;
}

/* With no list, these are the nodes of the job that we are in, or else the only one. */
static int show_hostnames(struct showing *showing)
{
    const char *list = showing->name ? showing->name : getenv("SLURM_JOB_NODELIST");
    AUTO_STRINGS struct strings node = {0};
    AUTO_STRINGS struct strings names = {0};

    if ((!list && node_read(&node) < 0) ||
        hostnames_expand(items_text(&node, "node", list), &names) < 0)
        return -1;
    STRINGS_EACH (name, &names)
        puts(name);
    return 0;
}

/* A name that starts with a slash is that of a file which has the list. */
static int print_hostlist(const char *name, bool is_sorted)
{
    AUTO_STRINGS struct strings names = {0};

    if (!name)
        return fail("say which nodes, as in `scontrol show hostlist n1,n2`");

    AUTO_FREE char *list = *name == '/' ? file_read(name) : text_copy(name);

    if (!list || hostnames_expand(list, &names) < 0)
        return -1;
    if (is_sorted)
        strings_sort(&names);

    AUTO_FREE char *compressed = hostnames_compress(&names);

    return puts(compressed) < 0;
}

static int show_hostlist(struct showing *showing)
{
    return print_hostlist(showing->name, false);
}

static int show_sorted_hostlist(struct showing *showing)
{
    return print_hostlist(showing->name, true);
}

static const struct subject {
    const char *name;
    size_t least; /* of its letters */
    int (*show)(struct showing *showing);
    enum view view;   /* of its records, if it has any */
    const char *none; /* for what the queue never has */
} subjects[] = {
    {"jobs", 1, show_jobs, VIEW_SHOW_JOB},
    {"jobid", 4, show_jobs, VIEW_SHOW_JOB},
    {"steps", 2, show_steps, VIEW_SHOW_STEP},
    {"nodes", 1, show_node, VIEW_SHOW_NODE},
    {"nodename", 5, show_node, VIEW_SHOW_NODE},
    {"partitions", 1, show_partition, VIEW_SHOW_PARTITION},
    {"partitionname", 10, show_partition, VIEW_SHOW_PARTITION},
    {"configuration", 1, show_config},
    {"hostnames", 5, show_hostnames},
    {"hostlist", 5, show_hostlist},
    {"hostlistsorted", 9, show_sorted_hostlist},
    {"reservations", 1, show_reservation},
    {"licenses", 1, .none = "No licenses configured in Slurm."},
};

bool is_short_for(const char *typed, const char *word, size_t least)
{
    return strlen(typed) >= least && strncasecmp(typed, word, strlen(typed)) == 0;
}

static int show_subject(const struct subject *subject, const char *name,
                        const struct strings *flags)
{
    struct showing showing = {name};
    int result = 0;

    if (subject->none)
        return puts(subject->none) < 0;
    if (subject->view)
        result = record_layout_open(&showing.layout, subject->view, flags_has(flags, "oneliner"),
                                    flags_has(flags, "details"));
    if (result == 0)
        result = subject->show(&showing);
    record_layout_free(&showing.layout);
    return result;
}

int show(const char *subject, const char *name, const struct strings *flags)
{
    const char *equals = strchr(subject, '=');
    AUTO_FREE char *typed = text_copy_part(subject, strcspn(subject, "="));

    for (size_t i = 0; i < LENGTH(subjects); i++)
        if (is_short_for(typed, subjects[i].name, subjects[i].least))
            return show_subject(&subjects[i], equals ? equals + 1 : name, flags);
    return fail("cannot honour `show %.40s`: there are job, step, node, partition, config, "
                "hostnames and hostlist",
                typed);
}
