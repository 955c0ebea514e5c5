#include "queue/compat/directives.h"

#include "base/memory.h"
#include "queue/compat/flags.h"
#include "queue/compat/job_options.h"

#include <string.h>
#include <strings.h>

#define BLANKS " \t\r\v\f"

/* Quotes group, # starts a comment, and a backslash escapes. One at the line's end is dropped. */
static int split_line(const char *at, struct strings *words)
{
    AUTO_FREE char *word = text_copy(at);

    for (at += strspn(at, BLANKS); *at && *at != '#' && !text_equal(at, "\\");
         at += strspn(at, BLANKS)) {
        size_t length = 0;
        char quote = 0;

        for (; *at && (quote || !strchr(BLANKS "#", *at)); at++) {
            if (*at == '\\' && at[1])
                word[length++] = *++at;
            else if (quote ? *at == quote : *at == '"' || *at == '\'')
                quote = (char)(quote ? 0 : *at);
            else if (*at != '\\')
                word[length++] = *at;
        }
        if (quote)
            return fail("a quote is not closed");
        strings_add(words, text_copy_part(word, length));
    }
    return 0;
}

int directives_words(const char *script, const char *mark, struct strings *words)
{
    AUTO_STRINGS struct strings lines = strings_split(script, "\n");

    STRINGS_EACH (line, &lines) {
        const char *rest = text_after(line, mark);
        char first = line[strspn(line, BLANKS)];

        if (first && first != '#')
            break;
        if (rest && split_line(rest, words) < 0)
            return fail_in("%.80s", line);
    }
    strings_add(words, NULL);
    return 0;
}

int directives_read(const char *script, struct strings *flags)
{
    AUTO_STRINGS struct strings words = {0};
    AUTO_STRINGS struct strings strays = {0};

    if (directives_words(script, "#SBATCH", &words) < 0 ||
        job_options_parse(SBATCH, words.items, flags, &strays) < 0)
        return -1;
    if (!strays.count)
        return 0;
    if (strcasecmp(strays.items[0], "hetjob") == 0 || strcasecmp(strays.items[0], "packjob") == 0)
        return fail(NO_HETEROGENEOUS_JOBS);
    return fail_with(BAD_USAGE, "Invalid directive found in batch script: %s", strays.items[0]);
}
