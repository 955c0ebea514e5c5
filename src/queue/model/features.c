#include "queue/model/features.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

#define DEEPEST 16
#define LONGEST 4096

struct reader {
    const char *features;
    const char *at;
    int depth;
};

static int read_expression(struct reader *reader);

static int read_group(struct reader *reader)
{
    char closer = *reader->at++ == '(' ? ')' : ']';

    if (++reader->depth > DEEPEST)
        return fail("groups may be nested %d deep", DEEPEST);

    int holds = read_expression(reader);

    if (holds < 0)
        return -1;
    if (*reader->at != closer)
        return fail("a '%c' is missing", closer);
    reader->at++;
    reader->depth--;
    return holds;
}

static int read_name(struct reader *reader)
{
    AUTO_FREE char *name = text_copy_part(reader->at, strcspn(reader->at, "&|,*()[] \t"));

    reader->at += strlen(name);
    if (!*name)
        return fail("a feature's name is missing");
    return text_has_word(reader->features, ",", name);
}

static int read_term(struct reader *reader)
{
    int holds = *reader->at == '(' || *reader->at == '[' ? read_group(reader) : read_name(reader);

    if (holds < 0 || *reader->at != '*')
        return holds;

    size_t digits = strspn(++reader->at, "0123456789");
    long nodes = strtol(reader->at, NULL, 10);

    reader->at += digits;
    return digits && nodes ? holds && nodes == 1 : fail("a number of nodes must follow '*'");
}

static int read_expression(struct reader *reader)
{
    int holds = read_term(reader);

    while (holds >= 0 && *reader->at && strchr("&|,", *reader->at)) {
        bool either = *reader->at++ == '|';
        int next = read_term(reader);

        if (next < 0)
            return -1;
        holds = either ? holds || next : holds && next;
    }
    return holds;
}

int features_satisfy(const char *features, const char *expression)
{
    struct reader reader = {features, expression};

    if (strlen(expression) > LONGEST)
        return fail("it may have %d bytes", LONGEST);

    int holds = read_expression(&reader);

    return holds >= 0 && *reader.at ? fail("'%c' is out of place", *reader.at) : holds;
}
