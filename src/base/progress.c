#include "base/progress.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"

#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#define CLEAR_LINE "\r\033[K"

struct progress_line progress_begin(void)
{
    return (struct progress_line){.next = isatty(STDERR_FILENO) ? clock_now() + PROGRESS_INTERVAL
                                                                : NEVER};
}

/* After Ctrl-S, a write would block. */
static bool terminal_is_ready(void)
{
    return poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, 0) == 1;
}

void progress_draw(struct progress_line *line, int64_t done, int64_t total, const char *format, ...)
{
    static const char full[] = "####################";
    struct winsize window = {0};
    char bar[48] = "";
    char raw[512];
    va_list arguments;

    if (clock_now() < line->next)
        return;
    line->next = clock_now() + PROGRESS_INTERVAL;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    if (total > 0) {
        int percent = (int)(100.0 * (double)MIN(done, total) / (double)total);
        snprintf(bar, sizeof bar, "[%-20.*s] %3d%% ", percent / 5, full, percent);
    }
    AUTO_FREE char *printable = text_printable(raw);
    AUTO_FREE char *text = text_format("jobcell: %s%s", bar, printable);
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    if (terminal_is_ready())
        line->drawn |=
            fprintf(stderr, CLEAR_LINE "%.*s", window.ws_col ? window.ws_col - 1 : 79, text) > 0;
}

void progress_end(struct progress_line *line)
{
    if (line->drawn && terminal_is_ready())
        fputs(CLEAR_LINE, stderr);
    line->drawn = false;
}
