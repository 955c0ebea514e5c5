#include "linux/mountinfo.h"

#include "base/text.h"

#include <string.h>

/* The kernel writes space, tab, newline and backslash as \ooo. */
static char *unescape(char *text)
{
    char *to = text;

    for (const char *from = text; *from; to++) {
        if (from[0] == '\\' && strspn(from + 1, "01234567") >= 3) {
            *to = (char)((from[1] - '0') << 6 | (from[2] - '0') << 3 | (from[3] - '0'));
            from += 4;
        } else {
            *to = *from++;
        }
    }
    *to = '\0';
    return text;
}

static bool parse(char *line, struct mount_entry *entry)
{
    for (int skipped = 0; skipped < 3; skipped++)
        strsep(&line, " ");
    entry->root = strsep(&line, " ");
    entry->point = strsep(&line, " ");
    while (line && !text_equal(strsep(&line, " "), "-"))
        continue;
    entry->type = strsep(&line, " ");
    entry->source = strsep(&line, " ");
    entry->options = line;
    if (!entry->root || !entry->point || !entry->source || !entry->options)
        return false;
    unescape(entry->root);
    unescape(entry->point);
    unescape(entry->source);
    return true;
}

bool mountinfo_next(char **cursor, struct mount_entry *entry)
{
    for (char *line = strsep(cursor, "\n"); line; line = strsep(cursor, "\n"))
        if (parse(line, entry))
            return true;
    return false;
}
