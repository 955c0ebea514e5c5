#include "base/items.h"
#include "base/memory.h"
#include "config/hostlist.h"
#include "queue/compat/compat.h"
#include "queue/compat/flags.h"
#include "queue/compat/views/inputs.h"
#include "queue/compat/views/node.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define FLAGS                                                                                      \
    "partition,p= nodes,n= states,t= dead,d responding,r format,o= Format,O= long,l Node,N "       \
    "summarize,s list-reasons,R reservation,T noheader,h iterate,i= sort,S= noconvert helpformat " \
    "helpFormat all,a exact,e future,F hide local federation clusters,M= verbose,v"

static const struct stand_in stand_ins[] = {{"partition", NULL, "SINFO_PARTITION"}, {0}};

/* The first whose option is given counts. */
static const struct layout {
    const char *option;
    const char *format;
    const char *long_format;
} layouts[] = {
    {"summarize", "%9P %.5a %.10l %.16F %N", "%9P %.5a %.10l %.16F %N"},
    {"Node", "%9N %.6D %.9P %6t", "%9N %.6D %.9P %.11T %4c %.8z %.6m %.8d %.6w %.8f %20E"},
    {"list-reasons", "%20E %9u %19H %N", "%20E %12U %19H %6t %N"},
    {NULL, "%9P %.5a %.10l %.6D %.6t %N",
     "%9P %.5a %.10l %.10s %.4r %.8h %.10g %.6D %.11T %.11i %N"},
};

struct listing {
    const struct strings *flags;
    struct format *format;
    struct strings partitions;
};

/* Whether the filters leave the node, or -1. It is never dead while its daemon answers. */
static int is_chosen(const struct strings *flags, const struct strings *node)
{
    AUTO_STRINGS struct strings states = flags_list(flags, "states");
    const char *names = items_text(flags, "nodes", NULL);
    int is_named = names ? hostlist_contains(names, items_text(node, "node", "")) : true;
    bool is_in_state = !states.count;

    STRINGS_EACH (state, &states) {
        int is_in = node_is_in(node, state);

        if (is_in < 0)
            return -1;
        is_in_state |= is_in;
    }
    return is_named <= 0 ? is_named : is_in_state && !flags_has(flags, "dead");
}

/* In sinfo's own layouts, names are never cut. */
static void widen_names(struct listing *listing, const struct strings *node)
{
    int longest_partition = 0;

    STRINGS_EACH (partition, &listing->partitions)
        longest_partition = MAX(longest_partition, (int)strnlen(partition, WIDEST_COLUMN));
    for (size_t i = 0; i < listing->format->count; i++) {
        struct column *column = &listing->format->columns[i];

        if (column->term.spelling->letter == 'P')
            column->width = MAX(column->width, longest_partition);
        if (column->term.spelling->letter == 'N' && column->width)
            column->width = MAX(column->width, (int)strlen(items_text(node, "node", "")));
    }
}

static void print_row(const struct format *format, const struct strings *row)
{
    AUTO_FREE char *line = format_line(format, row);

    puts(line);
}

static int print_listing(void *context)
{
    struct listing *listing = context;
    const struct strings *flags = listing->flags;
    AUTO_STRINGS struct strings node = {0};
    int chosen = node_read(&node) < 0 ? -1 : is_chosen(flags, &node);

    if (chosen < 0)
        return -1;
    if (!flags_has(flags, "format") && !flags_has(flags, "Format"))
        widen_names(listing, &node);
    if (!flags_has(flags, "noheader"))
        print_row(listing->format, NULL);
    if (!chosen && (flags_has(flags, "Node") || flags_has(flags, "list-reasons")))
        return 0;
    if (!chosen)
        strings_free(&node);
    STRINGS_EACH (partition, &listing->partitions) {
        items_add(&node, "partition", partition);
        print_row(listing->format, &node);
    }
    return 0;
}

static int choose_layout(struct strings *flags, struct format *format)
{
    const struct layout *layout = layouts;

    while (layout->option && !flags_has(flags, layout->option))
        layout++;
    if (!layout->option && !flags_has(flags, "format") && !flags_has(flags, "Format"))
        items_add(flags, "format", getenv("SINFO_FORMAT"));
    return inputs_read_format(
        flags, flags_has(flags, "long") ? layout->long_format : layout->format, format);
}

static int sinfo(char **words)
{
    AUTO_STRINGS struct strings flags = {0};
    AUTO_STRINGS struct strings operands = {0};
    AUTO_FORMAT struct format format = {{VIEW_SINFO}};

    if (inputs_read(FLAGS, stand_ins, words, &flags, &operands) < 0 ||
        choose_layout(&flags, &format) < 0)
        return -1;
    if (inputs_print_help(&flags, VIEW_SINFO))
        return 0;
    if (flags_has(&flags, "reservation"))
        return puts("No reservations in the system") < 0;
    if (flags_has(&flags, "list-reasons") && !flags_has(&flags, "states"))
        items_add(&flags, "states", "drain");

    /* A job may name any partition, so each name stands for this machine. */
    struct listing listing = {&flags, &format, flags_list(&flags, "partition")};

    if (!listing.partitions.count)
        strings_add(&listing.partitions, text_copy(PARTITION));

    int result = inputs_repeat(&flags, print_listing, &listing);

    strings_free(&listing.partitions);
    return result;
}

const struct slurm_command sinfo_command = {"sinfo", "", FLAGS, sinfo};
