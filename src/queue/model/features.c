#include "queue/model/features.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

#define DEEPEST 16
#define LONGEST 4096

/* The whole expression, or a group that is still open. */
struct group {
    char closer;
    bool holds;      /* so far */
    bool wants_both; /* of that and the next term */
};

struct reader {
    const char *features;
    const char *at;
    struct group groups[DEEPEST + 1];
    int depth;
};

static int open_groups(struct reader *reader)
{
    for (; *reader->at == '(' || *reader->at == '['; reader->at++) {
        if (reader->depth == DEEPEST)
            return fail("groups may be nested %d deep", DEEPEST);
        reader->groups[++reader->depth] = (struct group){.closer = *reader->at == '(' ? ')' : ']'};
    }
    return 0;
}

/* Joins a name or a group that has just been read, and its *N if it has one, to what came before.
 */
static int add_term(struct reader *reader, bool holds)
{
    struct group *group = &reader->groups[reader->depth];

    if (*reader->at == '*') {
        size_t digits = strspn(++reader->at, "0123456789");
        long nodes = strtol(reader->at, NULL, 10);

        if (!digits || !nodes)
            return fail("a number of nodes must follow '*'");
        reader->at += digits;
        holds = holds && nodes == 1;
    }
    group->holds = group->wants_both ? group->holds && holds : group->holds || holds;
    return 0;
}

static int read_name(struct reader *reader)
{
    AUTO_FREE char *name = text_copy_part(reader->at, strcspn(reader->at, "&|,*()[] \t"));

    reader->at += strlen(name);
    if (!*name)
        return fail("a feature's name is missing");
    return add_term(reader, text_has_word(reader->features, ",", name));
}

static int close_groups(struct reader *reader)
{
    while (reader->depth && *reader->at == reader->groups[reader->depth].closer) {
        reader->at++;
        if (add_term(reader, reader->groups[reader->depth--].holds) < 0)
            return -1;
    }
    return 0;
}

int features_satisfy(const char *features, const char *expression)
{
    struct reader reader = {features, expression};

    if (strlen(expression) > LONGEST)
        return fail("it may have %d bytes", LONGEST);
    for (;;) {
        if (open_groups(&reader) < 0 || read_name(&reader) < 0 || close_groups(&reader) < 0)
            return -1;
        if (!*reader.at)
            break;
        if (!strchr("&|,", *reader.at))
            return fail("'%c' is out of place", *reader.at);
        reader.groups[reader.depth].wants_both = *reader.at++ != '|';
    }
    if (reader.depth)
        return fail("a '%c' is missing", reader.groups[reader.depth].closer);
    return reader.groups[0].holds;
}
