#include "queue/tasks/multi_prog.h"

#include "base/memory.h"
#include "base/units.h"

#include <inttypes.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t"

/* Single quotes group, and a backslash escapes. */
static int split_words(const char *at, struct strings *words)
{
    AUTO_FREE char *word = text_copy(at);

    for (at += strspn(at, BLANKS); *at; at += strspn(at, BLANKS)) {
        size_t length = 0;
        bool is_quoted = false;

        for (; *at && (is_quoted || !strchr(BLANKS, *at)); at++) {
            if (*at == '\\' && at[1] && !is_quoted)
                word[length++] = *++at;
            else if (*at == '\'')
                is_quoted = !is_quoted;
            else
                word[length++] = *at;
        }
        if (is_quoted)
            return fail("a quote is not closed");
        strings_add(words, text_copy_part(word, length));
    }
    return 0;
}

static int assign_range(char *range, int64_t tasks, struct multi_prog *programs, int64_t *offset)
{
    char *last_text = range;
    const char *first_text = strsep(&last_text, "-");
    int64_t first = 0;
    int64_t last = 0;

    if (count_parse(first_text, &first) < 0 ||
        count_parse(last_text ? last_text : first_text, &last) < 0)
        return -1;
    if (first > last || last >= tasks)
        return fail("the step has the ranks 0 to %" PRId64, tasks - 1);
    for (int64_t rank = first; rank <= last; rank++) {
        if (programs->ranks[rank].line)
            return fail("rank %" PRId64 " has a program already", rank);
        programs->ranks[rank] = (struct assignment){programs->line_count, (*offset)++};
    }
    return 0;
}

static void assign_the_rest(int64_t tasks, struct multi_prog *programs)
{
    for (int64_t rank = 0; rank < tasks; rank++)
        if (!programs->ranks[rank].line)
            programs->ranks[rank] = (struct assignment){programs->line_count, rank};
}

/* Returns 1 for the line with the star, after which none counts. */
static int add_line(char *line, int64_t tasks, struct multi_prog *programs)
{
    line += strspn(line, BLANKS);
    if (!*line || *line == '#')
        return 0;

    char *ranks = strsep(&line, BLANKS);
    int64_t offset = 0;

    programs->lines = memory_grow(programs->lines, programs->line_count, sizeof *programs->lines);

    struct strings *words = &programs->lines[programs->line_count++];

    *words = (struct strings){0};
    if (split_words(line ? line : "", words) < 0)
        return -1;
    if (!words->count)
        return fail("it names no program");
    if (text_equal(ranks, "*")) {
        assign_the_rest(tasks, programs);
        return 1;
    }
    for (char *range = strsep(&ranks, ","); range; range = strsep(&ranks, ","))
        if (assign_range(range, tasks, programs, &offset) < 0)
            return -1;
    return 0;
}

/* Takes out carriage returns, and the line ends that a backslash escapes. */
static char *join_lines(const char *text)
{
    const char *from = text_after(text, BYTE_ORDER_MARK) ? text + strlen(BYTE_ORDER_MARK) : text;
    char *joined = text_copy(from);
    char *to = joined;

    for (; *from; from++) {
        if (*from == '\r' && from[1] == '\n')
            continue;
        if (!strchr("\r\n", *from))
            *to++ = *from;
        else if (to > joined && to[-1] == '\\')
            to[-1] = ' ';
        else
            *to++ = '\n';
    }
    *to = '\0';
    return joined;
}

int multi_prog_parse(const char *text, int64_t tasks, struct multi_prog *programs)
{
    AUTO_FREE char *joined = join_lines(text);
    char *rest = joined;
    int added = 0;

    programs->ranks = memory_zeroed((size_t)tasks * sizeof *programs->ranks);
    for (int number = 1; rest && added == 0; number++)
        if ((added = add_line(strsep(&rest, "\n"), tasks, programs)) < 0)
            return fail_in("line %d", number);
    for (int64_t rank = 0; rank < tasks; rank++)
        if (!programs->ranks[rank].line)
            return fail("rank %" PRId64 " has no program", rank);
    return 0;
}

static char *fill_in(const char *word, int64_t rank, int64_t offset)
{
    char *filled = NULL;
    size_t length = 0;
    FILE *out = memory_checked(open_memstream(&filled, &length));

    for (; *word; word++) {
        if (text_after(word, "%t") || text_after(word, "%o"))
            fprintf(out, "%" PRId64, *++word == 't' ? rank : offset);
        else
            fputc(*word, out);
    }
    fclose(out);
    return filled;
}

struct strings multi_prog_command(const struct multi_prog *programs, int64_t rank)
{
    const struct assignment *assignment = &programs->ranks[rank];
    struct strings command = {0};

    STRINGS_EACH (word, &programs->lines[assignment->line - 1])
        strings_add(&command, fill_in(word, rank, assignment->offset));
    return command;
}

void multi_prog_free(struct multi_prog *programs)
{
    while (programs->line_count)
        strings_free(&programs->lines[--programs->line_count]);
    free_pointer(&programs->lines);
    free_pointer(&programs->ranks);
}
