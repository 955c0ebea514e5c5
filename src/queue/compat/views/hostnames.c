#include "queue/compat/views/hostnames.h"

#include "base/memory.h"
#include "config/hostlist.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MOST_DIGITS 18

static int add_name(struct strings *names, char *owned)
{
    strings_add(names, owned);
    if (strlen(owned) > LONGEST_HOSTNAME)
        return fail("a node's name has at most %d characters", LONGEST_HOSTNAME);
    return names->count > MOST_HOSTNAMES ? fail("a list has at most %d nodes", MOST_HOSTNAMES) : 0;
}

/* What the next part of a name stands for: the numbers in brackets, or the text up to them. The
 * list is known to be well formed. */
static int read_part(const char **cursor, struct strings *choices)
{
    const char *at = *cursor;

    if (*at != '[') {
        *cursor += strcspn(at, "[,");
        return add_name(choices, text_copy_part(at, (size_t)(*cursor - at)));
    }
    while (*at != ']') {
        char *end = NULL;
        int width = (int)strspn(at + 1, "0123456789");
        uint64_t low = strtoull(at + 1, &end, 10);
        uint64_t high = *end == '-' ? strtoull(end + 1, &end, 10) : low;

        at = end;
        for (uint64_t number = low; number <= high; number++)
            if (add_name(choices, text_format("%0*" PRIu64, width, number)) < 0)
                return -1;
    }
    *cursor = at + 1;
    return 0;
}

static int expand_name(const char **cursor, struct strings *names)
{
    AUTO_STRINGS struct strings made = {0};

    for (strings_add(&made, text_copy("")); **cursor && **cursor != ',';) {
        AUTO_STRINGS struct strings starts = TAKE_AND_LEAVE(made, (struct strings){0});
        AUTO_STRINGS struct strings choices = {0};

        if (read_part(cursor, &choices) < 0)
            return -1;
        STRINGS_EACH (start, &starts)
            STRINGS_EACH (choice, &choices)
                if (add_name(&made, text_format("%s%s", start, choice)) < 0)
                    return -1;
    }
    STRINGS_EACH (name, &made)
        if (*name && add_name(names, text_copy(name)) < 0)
            return -1;
    return 0;
}

int hostnames_expand(const char *list, struct strings *names)
{
    AUTO_STRINGS struct strings words = strings_split(list, " \t\n");

    STRINGS_EACH (word, &words) {
        if (hostlist_contains(word, "") < 0)
            return -1;
        for (const char *at = word; *at; at += *at == ',')
            if (expand_name(&at, names) < 0)
                return -1;
    }
    return 0;
}

/* The length without the number at its end. */
static size_t stem_length(const char *name)
{
    size_t whole = strlen(name);
    size_t length = whole;

    while (length && isdigit((unsigned char)name[length - 1]))
        length--;
    return whole - length > MOST_DIGITS ? whole : length;
}

static bool share_stem(const char *a, const char *b)
{
    size_t stem = stem_length(a);

    return a[stem] && stem == stem_length(b) && b[stem] && strncmp(a, b, stem) == 0;
}

/* A range pads its numbers to the width of its first. */
static bool continues(const char *first, size_t distance, const char *number)
{
    AUTO_FREE char *expected =
        text_format("%0*llu", (int)strlen(first), strtoull(first, NULL, 10) + distance);

    return text_equal(expected, number);
}

static char *compress_alike(char *const *names, size_t count)
{
    size_t stem = stem_length(*names);
    AUTO_STRINGS struct strings ranges = {0};

    if (count == 1)
        return text_copy(*names);
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        const char *low = names[first] + stem;

        while (last + 1 < count && continues(low, last + 1 - first, names[last + 1] + stem))
            last++;
        strings_add(&ranges,
                    first == last ? text_copy(low) : text_format("%s-%s", low, names[last] + stem));
    }

    AUTO_FREE char *joined = strings_join(&ranges, ",");

    return text_format("%.*s[%s]", (int)stem, *names, joined);
}

char *hostnames_compress(const struct strings *names)
{
    AUTO_STRINGS struct strings parts = {0};

    for (size_t first = 0, end = 1; first < names->count; first = end++) {
        while (end < names->count && share_stem(names->items[first], names->items[end]))
            end++;
        strings_add(&parts, compress_alike(names->items + first, end - first));
    }
    return strings_join(&parts, ",");
}
