#include "queue/tasks/pmi_message.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

#define HEAD 6

static ssize_t parse_line(const char *bytes, size_t length, struct strings *items)
{
    const char *end = memchr(bytes, '\n', length);

    if (!end)
        return length < LONGEST_PMI_MESSAGE ? 0 : fail("a line is too long");

    AUTO_FREE char *line = text_copy_part(bytes, (size_t)(end - bytes));

    *items = strings_split(line, " ");
    return end + 1 - bytes;
}

static ssize_t parse_counted(const char *bytes, size_t length, struct strings *items)
{
    if (length < HEAD)
        return 0;

    AUTO_FREE char *head = text_copy_part(bytes, HEAD);
    long size = strtol(head, NULL, 10);

    if (size <= 0 || size > LONGEST_PMI_MESSAGE - HEAD)
        return fail("a message has no proper length");
    if (length < (size_t)size + HEAD)
        return 0;

    AUTO_FREE char *item = memory_zeroed((size_t)size + 1);
    const char *end = bytes + HEAD + size;
    size_t used = 0;

    for (const char *at = bytes + HEAD; at < end; at++) {
        if (*at != ';' || (at + 1 < end && at[1] == ';')) {
            item[used++] = *at;
            at += *at == ';';
        } else {
            strings_add(items, text_copy_part(item, TAKE_AND_LEAVE(used, 0)));
        }
    }
    return size + HEAD;
}

ssize_t pmi_message_parse(int version, const char *bytes, size_t length, struct strings *items)
{
    return version == 1 ? parse_line(bytes, length, items) : parse_counted(bytes, length, items);
}

char *pmi_message_format(int version, const struct strings *items)
{
    AUTO_FREE char *body = NULL;
    size_t length = 0;

    if (version == 1) {
        body = strings_join(items, " ");
        return text_format("%s\n", body);
    }

    FILE *out = memory_checked(open_memstream(&body, &length));

    STRINGS_EACH (item, items) {
        for (const char *at = item; *at; at++)
            fprintf(out, "%c%s", *at, *at == ';' ? ";" : "");
        fputc(';', out);
    }
    fclose(out);
    return text_format("%-*zu%s", HEAD, length, body);
}
