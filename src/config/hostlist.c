#include "config/hostlist.h"

#include "base/error.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
    MOST_DIGITS = 18,
    LONGEST_NODE = 64
};

/* Which lengths of the node's name the pattern has matched so far. */
struct reach {
    bool at[LONGEST_NODE + 1];
};

static size_t read_digits(const char **cursor, uint64_t *number)
{
    size_t count = 0;

    for (*number = 0; isdigit((unsigned char)**cursor) && count < MOST_DIGITS; count++)
        *number = *number * 10 + (uint64_t)(*(*cursor)++ - '0');
    return count;
}

/* Numbers are padded with zeros to the width of the range's first. */
static void match_range(const char *digits, uint64_t low, uint64_t high, size_t width,
                        bool *reached)
{
    uint64_t number = 0;

    for (size_t count = 1; count <= MOST_DIGITS && isdigit((unsigned char)digits[count - 1]);
         count++) {
        number = number * 10 + (uint64_t)(digits[count - 1] - '0');
        if (number >= low && number <= high &&
            (count == width || (count > width && digits[0] != '0')))
            reached[count] = true;
    }
}

static int match_brackets(const char **cursor, const char *node, const struct reach *before,
                          struct reach *after)
{
    do {
        uint64_t low = 0;

        ++*cursor;
        size_t width = read_digits(cursor, &low);
        uint64_t high = low;

        if (width > 0 && **cursor == '-') {
            ++*cursor;
            if (read_digits(cursor, &high) == 0)
                width = 0;
        }
        if (width == 0)
            return fail("brackets must hold numbers and ranges, like [1-4,7]");
        if (high < low)
            return fail("a range runs backwards");
        for (size_t i = 0; node[i]; i++)
            if (before->at[i])
                match_range(node + i, low, high, width, after->at + i);
    } while (**cursor == ',');
    return *(*cursor)++ == ']' ? 0 : fail("a '[' is not closed");
}

static int match_name(const char **cursor, const char *node)
{
    struct reach reach = {{true}};

    while (**cursor && **cursor != ',') {
        struct reach next = {0};

        if (**cursor == ']')
            return fail("a ']' has no '['");
        if (!isalnum((unsigned char)**cursor) && !strchr("[_.+-", **cursor))
            return fail("a node's name has only A-Za-z0-9_.+-");
        if (**cursor == '[') {
            if (match_brackets(cursor, node, &reach, &next) < 0)
                return -1;
        } else {
            for (size_t i = 0; node[i]; i++)
                next.at[i + 1] = reach.at[i] && node[i] == **cursor;
            ++*cursor;
        }
        reach = next;
    }
    return reach.at[strlen(node)];
}

int hostlist_contains(const char *list, const char *node)
{
    int found = 0;

    if (strlen(node) > LONGEST_NODE)
        return fail("a node name has at most %d characters", LONGEST_NODE);
    if (!*list)
        return fail("the list of nodes is empty");
    for (const char *cursor = list; *cursor; cursor += *cursor == ',') {
        int matched = match_name(&cursor, node);

        if (matched < 0)
            return fail_in("'%s' is not a list of nodes", list);
        found |= matched;
    }
    return found;
}
