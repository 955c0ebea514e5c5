#include "base/clock.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static int64_t read_clock(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return time.tv_sec * SECOND + time.tv_nsec / 1000000;
}

/* In nanoseconds. Linux has had time namespaces since 5.6. */
static int64_t read_offset(const char *text, const char *clock)
{
    const char *line = strstr(text, clock);
    char *end = NULL;

    if (!line)
        return 0;

    int64_t seconds = strtoll(line + strlen(clock), &end, 10);

    return seconds * 1000000000 + strtoll(end, NULL, 10);
}

static struct {
    int64_t monotonic;
    int64_t boot;
} offsets;

/* Before any thread is started, or /proc is hidden. */
__attribute__((constructor)) static void read_offsets(void)
{
    char text[128] = "";
    int fd = open("/proc/self/timens_offsets", O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return;
    if (read(fd, text, sizeof text - 1) > 0) {
        offsets.monotonic = read_offset(text, "monotonic");
        offsets.boot = read_offset(text, "boottime");
    }
    close(fd);
}

int64_t clock_now(void)
{
    return read_clock(CLOCK_MONOTONIC) - offsets.monotonic / 1000000;
}

int64_t clock_boot_offset(void)
{
    return offsets.boot / 1000000;
}

int64_t clock_calendar(void)
{
    return read_clock(CLOCK_REALTIME);
}

struct date clock_format(int64_t calendar)
{
    struct date date = {"-"};
    struct tm parts;

    if (localtime_r(&(time_t){calendar / SECOND}, &parts))
        strftime(date.text, sizeof date.text, "%F %T", &parts);
    return date;
}

struct date clock_format_iso(int64_t calendar)
{
    struct date date = clock_format(calendar);
    char *blank = strchr(date.text, ' ');

    if (blank)
        *blank = 'T';
    return date;
}
