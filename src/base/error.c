#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local struct error current;

/* Overlong sentences lose their middle, since the cause comes last. */
static void compose(int code, enum blame blame, const char *head, const char *joint,
                    const char *tail)
{
    struct error next = {.code = code, .blame = blame};
    int tail_room = (int)strnlen(tail, sizeof next.text * 2 / 3);
    int head_room = (int)sizeof next.text - tail_room - 8;

    snprintf(next.text, sizeof next.text, "%.*s%s%s%.*s", head_room, head,
             (int)strlen(head) > head_room ? "..." : "", joint, tail_room,
             tail + strlen(tail) - tail_room);
    current = next;
}

#define FORMAT_INTO(buffer, format)                                                                \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        vsnprintf(buffer, sizeof(buffer), format, arguments);                                      \
        va_end(arguments);                                                                         \
    } while (0)

void error_set(int code, const char *format, ...)
{
    char text[sizeof current.text];

    FORMAT_INTO(text, format);
    compose(code, BLAME_UNCLEAR, text, "", "");
}

void error_set_errno(const char *format, ...)
{
    int code = errno;
    char text[sizeof current.text];

    FORMAT_INTO(text, format);
    compose(code, BLAME_UNCLEAR, text, ": ", strerror(code));
    errno = code;
}

void error_prefix(const char *format, ...)
{
    char text[sizeof current.text];

    FORMAT_INTO(text, format);
    compose(current.code, current.blame, text, ": ", current.text);
}

void error_advise(const char *format, ...)
{
    char text[sizeof current.text];

    FORMAT_INTO(text, format);
    compose(current.code, current.blame, current.text, "; ", text);
}

int error_blame_users_file(void)
{
    current.blame = current.code == ENOSPC || current.code == EROFS ? BLAME_UNCLEAR : BLAME_USER;
    /* If the node proves sound, trying again would not help. */
    current.code = 0;
    return -1;
}

struct error *error_current(void)
{
    return &current;
}

const char *error_text(void)
{
    return current.text;
}

int error_code(void)
{
    return current.code;
}
