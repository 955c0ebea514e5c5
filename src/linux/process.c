#include "linux/process.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "linux/event.h"
#include "linux/syscalls.h"

#include <ctype.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum {
    FIELD_PARENT = 4,
    FIELD_FLAGS = 9,
    FIELD_USER_TIME = 14,
    FIELD_SYSTEM_TIME = 15,
    FIELD_CHILDREN_USER_TIME = 16,
    FIELD_CHILDREN_SYSTEM_TIME = 17,
    FIELD_THREADS = 20,
    FIELD_START = 22,
    FIELD_RESIDENT = 24,
    FIELD_EXIT_STATUS = 52,
};

enum {
    FLAG_EXITING = 4
};

struct process_folder process_folder(pid_t pid)
{
    struct process_folder folder;

    snprintf(folder.text, sizeof folder.text, "/proc/%d", pid);
    return folder;
}

int process_status(pid_t pid, struct process_status *status)
{
    AUTO_FREE char *text = file_read_in(process_folder(pid).text, "stat");
    int64_t fields[FIELD_EXIT_STATUS + 1] = {0};

    if (!text)
        return -1;

    /* The command may hold anything, brackets included. */
    const char *first = strchr(text, '(');
    char *last = strrchr(text, ')');

    if (!first || !last || strlen(last) < 4)
        return fail_with(ESRCH, "process %d is gone", pid);

    char *at = last + 3;

    for (size_t field = FIELD_PARENT; field < LENGTH(fields); field++)
        fields[field] = strtoll(at, &at, 10);
    *status = (struct process_status){
        .state = last[2],
        .exited = (last[2] == 'Z' || last[2] == 'X') && fields[FIELD_THREADS] <= 1,
        .exiting = fields[FIELD_FLAGS] & FLAG_EXITING,
        .parent = (pid_t)fields[FIELD_PARENT],
        .start = fields[FIELD_START] - clock_boot_offset() * sysconf(_SC_CLK_TCK) / SECOND,
        .resident = fields[FIELD_RESIDENT] * sysconf(_SC_PAGESIZE),
        .cpu_us =
            (fields[FIELD_USER_TIME] + fields[FIELD_SYSTEM_TIME]) * 1000000 / sysconf(_SC_CLK_TCK),
        .children_cpu_us = (fields[FIELD_CHILDREN_USER_TIME] + fields[FIELD_CHILDREN_SYSTEM_TIME]) *
                           1000000 / sysconf(_SC_CLK_TCK),
        .exit_status = (int)fields[FIELD_EXIT_STATUS],
    };
    snprintf(status->command, sizeof status->command, "%.*s", (int)(last - first - 1), first + 1);
    return 0;
}

int64_t process_peak_resident(pid_t pid)
{
    int64_t kibibytes = file_read_number(process_folder(pid).text, "status", "VmHWM:");

    return kibibytes > 0 ? kibibytes * 1024 : 0;
}

bool process_is_roots(pid_t pid, const char *name)
{
    struct process_status status;

    /* The first is the real uid, which a daemon keeps while it acts for a user. */
    return process_status(pid, &status) == 0 && text_equal(status.command, name) &&
           file_read_number(process_folder(pid).text, "status", "Uid:") == 0;
}

int64_t process_namespace(pid_t pid, const char *kind)
{
    return process_namespace_in("/proc", pid, kind);
}

int64_t process_namespace_in(const char *proc, pid_t pid, const char *kind)
{
    AUTO_FREE char *path = text_format("%s/%d/ns/%s", proc, pid, kind);
    char target[64] = "";

    if (readlink(path, target, sizeof target - 1) < 0 || !strchr(target, '['))
        return -1;
    return strtoll(strchr(target, '[') + 1, NULL, 10);
}

int process_pid_depth(pid_t pid)
{
    AUTO_FREE char *status = file_read_in(process_folder(pid).text, "status");
    const char *at = status ? strstr(status, "\nNSpid:") : NULL;
    int depth = 0;

    while (at && *++at && *at != '\n')
        depth += *at == '\t';
    return depth;
}

int64_t process_first_mount(pid_t pid)
{
    AUTO_FREE char *path = text_format("/proc/%d/mountinfo", pid);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    /* The whole of it takes milliseconds in a container with many mounts. */
    char start[24] = "";

    return fd >= 0 && read(fd, start, sizeof start - 1) > 0 ? strtoll(start, NULL, 10) : -1;
}

int process_open(pid_t pid)
{
    return (int)syscall(SYS_pidfd_open, pid, 0);
}

bool process_has_pidfds(void)
{
    AUTO_CLOSE int pidfd = process_open(getpid());

    return pidfd >= 0 || errno != ENOSYS;
}

void process_signal(pid_t pid, int pidfd, int number)
{
    if (pidfd >= 0 &&
        (syscall(SYS_pidfd_send_signal, pidfd, number, NULL, 0) == 0 || errno == ESRCH))
        return;
    /* To kill(), 0 and below mean whole groups of processes. */
    if (pid > 0)
        kill(pid, number);
}

int process_ref_of(pid_t pid, struct process_ref *ref)
{
    struct process_status status;

    if (process_status(pid, &status) < 0)
        return -1;
    *ref = (struct process_ref){.pid = pid, .start = status.start};
    return 0;
}

/* 1 if it is there, 0 if it is gone, -1 without an answer. */
static int probe(struct process_ref ref)
{
    struct process_status status;

    if (ref.pid <= 0)
        return 0;
    if (process_status((pid_t)ref.pid, &status) < 0)
        return error_code() == ENOENT || error_code() == ESRCH ? 0 : -1;
    /* Process 1 of a PID namespace lets go of everything, and then waits until the namespace's
     * zombies are reaped. Their parent may be outside, and in no hurry. */
    bool only_waiting = status.exiting && strchr("SI", status.state) &&
                        process_namespace((pid_t)ref.pid, "mnt") < 0;
    /* A time namespace may shift the start by part of a tick. */
    return llabs(status.start - ref.start) <= 1 && !status.exited && !only_waiting;
}

bool process_ref_alive(struct process_ref ref)
{
    return probe(ref) != 0;
}

int64_t process_age(struct process_ref ref)
{
    struct timespec now;

    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec * SECOND + now.tv_nsec / 1000000 - clock_boot_offset() -
           ref.start * SECOND / sysconf(_SC_CLK_TCK);
}

void process_ref_signal(struct process_ref ref, int number)
{
    if (ref.pid <= 0)
        return;

    AUTO_CLOSE int pidfd = process_open((pid_t)ref.pid);

    if (probe(ref) > 0)
        process_signal((pid_t)ref.pid, pidfd, number);
}

void process_ref_signal_with(struct process_ref ref, int number, int value)
{
    if (ref.pid > 0 && probe(ref) > 0)
        sigqueue((pid_t)ref.pid, number, (union sigval){.sival_int = value});
}

int process_ref_end(struct process_ref ref, int64_t deadline)
{
    if (ref.pid <= 0)
        return 0;

    AUTO_CLOSE int pidfd = process_open((pid_t)ref.pid);
    struct retry retry = retry_until(deadline);

    retry.fd = pidfd;
    retry.events = POLLIN;
    while (process_ref_alive(ref)) {
        process_ref_signal(ref, SIGKILL);
        if (!retry_wait(&retry))
            return fail_with(EBUSY, "process %d does not die", (int)ref.pid);
    }
    children_collect();
    return 0;
}

void pids_add(struct pids *pids, pid_t pid)
{
    pids->items = memory_grow(pids->items, pids->count, sizeof *pids->items);
    pids->items[pids->count++] = pid;
}

static int compare(const void *a, const void *b)
{
    return *(const pid_t *)a - *(const pid_t *)b;
}

void pids_sort(struct pids *pids)
{
    size_t kept = 1;

    if (pids->count < 2)
        return;
    qsort(pids->items, pids->count, sizeof *pids->items, compare);
    for (size_t i = 1; i < pids->count; i++)
        if (pids->items[i] != pids->items[kept - 1])
            pids->items[kept++] = pids->items[i];
    pids->count = kept;
}

bool pids_contain(const struct pids *pids, pid_t pid)
{
    return pids->count && bsearch(&pid, pids->items, pids->count, sizeof pid, compare);
}

bool pids_contain_all(const struct pids *pids, const struct pids *others)
{
    for (size_t i = 0; i < others->count; i++)
        if (!pids_contain(pids, others->items[i]))
            return false;
    return true;
}

void pids_free(struct pids *pids)
{
    free_pointer(&pids->items);
    pids->count = 0;
}

int process_list_all(struct pids *pids)
{
    return process_list_in("/proc", pids);
}

int process_list_in(const char *proc, struct pids *pids)
{
    AUTO_STRINGS struct strings names = {0};

    if (folder_list(proc, true, &names) < 0)
        return -1;
    STRINGS_EACH (name, &names)
        if (isdigit((unsigned char)*name))
            pids_add(pids, (pid_t)strtol(name, NULL, 10));
    pids_sort(pids);
    return 0;
}

pid_t process_newest(void)
{
    AUTO_FREE char *load = file_read("/proc/loadavg");
    const char *last_field = load ? strrchr(load, ' ') : NULL;

    return last_field ? (pid_t)strtol(last_field, NULL, 10) : 0;
}
