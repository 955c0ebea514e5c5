#include "base/log.h"

#include "base/memory.h"
#include "base/text.h"

#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <syslog.h>
#include <unistd.h>

static bool tracing;
static bool unattended;

static void send_to_syslog(int priority, const char *line)
{
    openlog("jobcell", LOG_PID, LOG_DAEMON);
    syslog(priority, "%s", line);
    closelog();
}

__attribute__((format(printf, 2, 0))) static void emit(int priority, const char *format,
                                                       va_list arguments)
{
    char raw[2048];

    vsnprintf(raw, sizeof raw, format, arguments);
    AUTO_FREE char *line = text_printable(raw);

    /* The job may have filled a pipe that nobody reads, and cleanup must not wait for that. */
    bool writable = poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, 1000) != 0;

    if (writable)
        fprintf(stderr, "jobcell: %s\n", line);
    if (unattended || !writable)
        send_to_syslog(priority, line);
}

void log_line(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    emit(LOG_WARNING, format, arguments);
    va_end(arguments);
}

void log_for_system(const char *format, ...)
{
    char line[1024];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    send_to_syslog(LOG_NOTICE, line);
}

void log_error(void)
{
    log_line("%s", error_text());
}

void log_trace(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    if (tracing)
        emit(LOG_DEBUG, format, arguments);
    va_end(arguments);
}

void log_set_verbose(bool verbose)
{
    tracing = verbose;
}

void log_set_unattended(void)
{
    unattended = true;
}

void print_line(const char *format, ...)
{
    char raw[8192];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);

    AUTO_FREE char *line = text_printable(raw);

    puts(line);
}
