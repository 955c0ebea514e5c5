#include "config/syntax.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "linux/trust.h"

#include <ctype.h>
#include <fcntl.h>
#include <string.h>

enum {
    LARGEST_FILE = 1 << 20,
    DEEPEST_INCLUDE = 8,
    MOST_FILES = 256,
    MOST_COMPLAINTS = 100
};

/* It comes with text that is pasted from a web page. */
#define NO_BREAK_SPACE "\xc2\xa0"
#define BLANKS " \t\f\v"

struct reader {
    line_handler *handle;
    complaint_handler *complain; /* or NULL */
    void *context;
    int complaints;
    int depth;
    int files;
    bool error_located;
};

static char *load(const char *path)
{
    /* O_NONBLOCK, so that a FIFO with no writer does not hang the open. */
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat status;
    size_t length = 0;

    if (fd < 0 || fstat(fd, &status) < 0 || fcntl(fd, F_SETFL, 0) < 0) {
        error_set_errno("cannot open %s", path);
        return NULL;
    }
    if (S_ISREG(status.st_mode) && trust_file(path, &status) < 0)
        return NULL;

    AUTO_FREE char *text = file_read_fd(fd, path, LARGEST_FILE, &length);

    if (text && strlen(text) != length) {
        error_set(0, "%s is not plain text (it has NUL bytes); save it as UTF-8", path);
        return NULL;
    }
    return TAKE(text);
}

/* Copies one physical line without its comment. Returns whether it is continued. */
static bool copy_line(const char **cursor, char **end)
{
    const char *from = *cursor;
    const char *stop = from + strcspn(from, "\r\n");
    bool continued = false;

    *cursor = stop + (stop[0] == '\r' && stop[1] == '\n' ? 2 : stop[0] != '\0');
    for (; from < stop && *from != '#' && !continued; from++) {
        if (*from == '\\') {
            const char *next = from + 1 + strspn(from + 1, BLANKS);

            continued = next == stop || (*next == '#' && next > from + 1);
            from++;
        }
        if (text_after(from, NO_BREAK_SPACE)) {
            *(*end)++ = ' ';
            from++;
        } else if (!continued) {
            *(*end)++ = *from;
        }
    }
    **end = '\0';
    return continued && **cursor;
}

static char *take_value(const char **cursor)
{
    const char *start = *cursor;
    size_t length = strcspn(start, BLANKS);

    if (*start != '"') {
        *cursor += length;
        return text_copy_part(start, length);
    }

    const char *end = strchr(start + 1, '"');

    if (!end || (end[1] && !strchr(BLANKS, end[1]))) {
        error_set(0, end ? "text follows a closing quote" : "a quote is not closed");
        return NULL;
    }
    *cursor = end + 1;
    return text_copy_part(start + 1, (size_t)(end - start - 1));
}

static int split_pairs(const char *at, struct strings *words)
{
    for (; *at; at += strspn(at, BLANKS)) {
        size_t length = strcspn(at, BLANKS "=");
        const char *equals = at + length + strspn(at + length, BLANKS);

        if (length == 0 || *equals != '=')
            return fail("expected Key=Value, found '%.60s'", at);
        strings_add(words, text_copy_part(at, length));
        at = equals + 1 + strspn(equals + 1, BLANKS);

        char *value = take_value(&at);

        if (!value)
            return -1;
        strings_add(words, value);
    }
    return 0;
}

static int read_file(struct reader *reader, const char *path);

/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_INCLUDE */
static int include(struct reader *reader, const char *including, const char *at)
{
    AUTO_FREE char *name = take_value(&at);

    if (!name)
        return -1;
    if (!*name || at[strspn(at, BLANKS)])
        return fail("Include takes one file name");
    if (reader->depth == DEEPEST_INCLUDE)
        return fail("Include is nested more than %d deep; does a file include itself?",
                    DEEPEST_INCLUDE);
    if (++reader->files > MOST_FILES)
        return fail("more than %d files are included", MOST_FILES);

    AUTO_FREE char *folder = path_parent(including);
    AUTO_FREE char *path = path_join(*name == '/' ? "/" : folder, name);

    reader->depth++;
    int result = read_file(reader, path);

    reader->depth--;
    return result;
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_INCLUDE */
static int read_line(struct reader *reader, const char *path, const char *line,
                     struct strings *words)
{
    line += strspn(line, BLANKS);

    size_t length = strcspn(line, BLANKS);

    if (length == strlen("include") && strncasecmp(line, "include", length) == 0)
        return include(reader, path, line + length + strspn(line + length, BLANKS));
    if (split_pairs(line, words) < 0)
        return -1;
    return words->count ? reader->handle(words, reader->context) : 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_INCLUDE */
static int read_file(struct reader *reader, const char *path)
{
    AUTO_FREE char *text = load(path);

    if (!text)
        return -1;

    AUTO_FREE char *line = memory_zeroed(strlen(text) + 1);
    const char *after_byte_order_mark = text_after(text, "\xef\xbb\xbf");
    const char *cursor = after_byte_order_mark ? after_byte_order_mark : text;

    for (int next_number = 1; *cursor; next_number++) {
        AUTO_STRINGS struct strings words = {0};
        int number = next_number;
        char *end = line;

        while (copy_line(&cursor, &end))
            next_number++;
        if (read_line(reader, path, line, &words) == 0)
            continue;
        if (!reader->error_located)
            error_prefix("%s:%d", path, number);
        error_current()->code = EINVAL;
        if (!reader->complain || ++reader->complaints > MOST_COMPLAINTS) {
            reader->error_located = true;
            return -1;
        }
        reader->complain(&words, reader->context);
    }
    return 0;
}

int syntax_read(const char *path, line_handler *handle, void *context)
{
    return read_file(&(struct reader){.handle = handle, .context = context}, path);
}

int syntax_read_on(const char *path, line_handler *handle, complaint_handler *complain,
                   void *context)
{
    return read_file(&(struct reader){handle, complain, context}, path);
}
