#include "base/items.h"
#include "base/memory.h"
#include "queue/compat/compat.h"
#include "queue/compat/flags.h"
#include "queue/compat/views/gathering.h"
#include "queue/compat/views/inputs.h"
#include "queue/compat/views/selection.h"
#include "queue/compat/views/sorting.h"
#include "queue/compat/views/states.h"
#include "queue/compat/views/steps.h"

#include <stdlib.h>
#include <string.h>

#define FLAGS                                                                                      \
    "jobs,j? steps,s? user,u= users= me notme states,t= name,n= partitions,p= accounts,A= qos,q= " \
    "reservation,R= licenses,L= nodelist,w= nodes= node= format,o= Format,O= long,l start "        \
    "only-job-state noheader,h array,r sort,S= iterate,i= noconvert expand-patterns helpformat "   \
    "helpFormat helpstate all,a hide local federation sibling priority,P clusters,M= verbose,v"

static const struct stand_in stand_ins[] = {
    {"user", "users", "SQUEUE_USERS"},
    {"states", NULL, "SQUEUE_STATES"},
    {"name", NULL, "SQUEUE_NAMES"},
    {"partition", "partitions", "SQUEUE_PARTITION"},
    {"account", "accounts", "SQUEUE_ACCOUNT"},
    {"qos", NULL, "SQUEUE_QOS"},
    {"licenses", NULL, "SQUEUE_LICENSES"},
    {"array", NULL, "SQUEUE_ARRAY"},
    {"sort", NULL, "SQUEUE_SORT"},
    {"nodelist", "nodes"},
    {"nodelist", "node"},
    {0},
};

/* The first whose option is given counts. */
static const struct layout {
    const char *option;
    const char *format;
    const char *order;
} layouts[] = {
    {"steps", "%.15i %.8j %.9P %.8u %.9M %N", "P,i"},
    {"start", "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R", "S"},
    {"only-job-state", "%.18i %.2t", "P,t,-p"},
    {"long", "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R", "P,t,-p"},
    {NULL, "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R", "P,t,-p"},
};

struct listing {
    const struct strings *flags;
    struct selection *selection;
    struct format *format;
    struct sorting sorting;
};

static void add_line(const struct strings *job, void *context)
{
    struct listing *listing = context;
    AUTO_STRINGS struct strings expanding = {0};

    if (flags_has(listing->flags, "expand-patterns")) {
        expanding = strings_copy(job);
        items_add(&expanding, "expand-patterns", "");
        job = &expanding;
    }
    sorting_add(&listing->sorting, job, format_line(listing->format, job));
}

static int add_jobs(struct listing *listing)
{
    struct gathering gathering = {add_line, listing, selection_names_task(listing->selection)};

    if (flags_has(listing->flags, "array"))
        return selection_each_job(listing->selection, add_line, listing);

    int result = selection_each_job(listing->selection, gathering_add, &gathering);

    gathering_flush(&gathering);
    return result;
}

/* Slurm complains of an id that it does not know only if that is the only one. */
static int check_lone_id(const struct strings *ids)
{
    if (ids->count != 1)
        return 0;

    AUTO_FREE char *id = text_copy_part(ids->items[0], strcspn(ids->items[0], "_"));
    AUTO_STRINGS struct strings job = {0};

    if (client_read_job(id, &job) < 0)
        return -1;
    return job.count ? 0 : fail("Invalid job id specified");
}

static int print_listing(void *context)
{
    struct listing *listing = context;
    int result = flags_has(listing->flags, "steps")
                     ? steps_each_running(listing->selection, add_line, listing)
                     : add_jobs(listing);

    if (result == 0 && !listing->sorting.count)
        result = check_lone_id(&listing->selection->jobs);
    if (result == 0 && !flags_has(listing->flags, "noheader")) {
        AUTO_FREE char *head = format_line(listing->format, NULL);

        puts(head);
    }
    sorting_flush(&listing->sorting);
    return result;
}

/* The value of -j or -s is optional, so one that stands apart is an operand. */
static int take_ids(struct strings *flags, const struct strings *operands)
{
    if (operands->count && !flags_has(flags, "jobs") && !flags_has(flags, "steps"))
        return fail("Unrecognized option: %s", operands->items[0]);
    STRINGS_EACH (operand, operands)
        items_add(flags, "jobs", operand);
    items_add(flags, "jobs", items_text(flags, "steps", NULL));
    return 0;
}

static int choose_layout(struct strings *flags, struct listing *listing)
{
    const struct layout *layout = layouts;

    while (layout->option && !flags_has(flags, layout->option))
        layout++;
    if (!layout->option && !flags_has(flags, "format") && !flags_has(flags, "Format")) {
        items_add(flags, "format", getenv("SQUEUE_FORMAT"));
        if (!flags_has(flags, "format"))
            items_add(flags, "Format", getenv("SQUEUE_FORMAT2"));
    }
    if (inputs_read_format(flags, layout->format, listing->format) < 0)
        return -1;
    return sorting_parse(items_text(flags, "sort", layout->order), listing->format->style.view,
                         &listing->sorting);
}

static int squeue(char **words)
{
    AUTO_STRINGS struct strings flags = {0};
    AUTO_STRINGS struct strings operands = {0};
    AUTO_SELECTION struct selection selection = {0};
    AUTO_FORMAT struct format format = {0};
    struct listing listing = {&flags, &selection, &format};

    if (inputs_read(FLAGS, stand_ins, words, &flags, &operands) < 0 ||
        take_ids(&flags, &operands) < 0)
        return -1;
    format.style.view = flags_has(&flags, "steps") ? VIEW_SQUEUE_STEPS : VIEW_SQUEUE;
    if (flags_has(&flags, "helpstate"))
        states_print();
    if (inputs_print_help(&flags, format.style.view) || flags_has(&flags, "helpstate"))
        return 0;
    selection.names_ignore_case = true;
    selection.finished_too = flags_has(&flags, "states");
    if (flags_has(&flags, "start") && !flags_has(&flags, "steps") && !selection.finished_too)
        items_add(&flags, "states", "PENDING");
    if (choose_layout(&flags, &listing) < 0 || selection_read(&flags, &selection) < 0)
        return -1;
    return inputs_repeat(&flags, print_listing, &listing);
}

const struct slurm_command squeue_command = {"squeue", "", FLAGS, squeue};
