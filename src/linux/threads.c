#include "linux/threads.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "linux/process.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* What glibc keeps in a mutex that somebody waits for. */
#define CONTENDED 2

static char *folder_of(pid_t pid, pid_t thread)
{
    return text_format("/proc/%d/task/%d", pid, thread);
}

/* The line has the call's number and its six arguments. */
static enum thread_wait wait_in(const char *line)
{
    AUTO_STRINGS struct strings words = strings_split(line, " \n");
    unsigned long long argument[5] = {0};

    if (words.count < 7)
        return WAITS_UNKNOWN;
    for (size_t i = 0; i < LENGTH(argument); i++)
        argument[i] = strtoull(words.items[i + 1], NULL, 16);
    switch (strtol(words.items[0], NULL, 10)) {
    case SYS_futex:
        if (argument[3])
            return WAITS_FOR_TIME;
        return ((int)argument[1] & FUTEX_CMD_MASK) == FUTEX_WAIT && argument[2] == CONTENDED
                   ? WAITS_FOR_MUTEX
                   : WAITS_UNKNOWN;
#ifdef SYS_poll
    case SYS_poll:
        return (int)argument[2] >= 0 ? WAITS_FOR_TIME : WAITS_UNKNOWN;
#endif
    case SYS_ppoll:
        return argument[2] ? WAITS_FOR_TIME : WAITS_UNKNOWN;
    case SYS_pselect6:
        return argument[4] ? WAITS_FOR_TIME : WAITS_UNKNOWN;
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_restart_syscall:
        return WAITS_FOR_TIME;
    case SYS_write:
    case SYS_writev:
    case SYS_sendto:
    case SYS_sendmsg:
        return WAITS_TO_WRITE;
    /* On FUSE or Lustre, these may sleep as for anything else. */
    case SYS_openat:
    case SYS_close:
    case SYS_fsync:
    case SYS_fdatasync:
        return WAITS_FOR_DISK;
    default:
        return WAITS_UNKNOWN;
    }
}

static int read_thread(pid_t pid, struct thread *thread)
{
    AUTO_FREE char *folder = folder_of(pid, thread->id);
    AUTO_FREE char *status = file_read_in(folder, "status");
    AUTO_FREE char *call = file_read_in(folder, "syscall");
    const char *state = status ? strstr(status, "\nState:\t") : NULL;

    if (!state)
        return -1;
    thread->state = state[strlen("\nState:\t")];
    thread->wait = strchr("DI", thread->state) ? WAITS_FOR_DISK : wait_in(call ? call : "");
    thread->sleeps = file_read_number(folder, "status", "voluntary_ctxt_switches:");
    thread->tracer = (pid_t)file_read_number(folder, "status", "TracerPid:");
    return 0;
}

int threads_read(pid_t pid, struct threads *threads)
{
    AUTO_FREE char *folder = path_join(process_folder(pid).text, "task");
    AUTO_STRINGS struct strings names = {0};

    if (folder_list(folder, false, &names) < 0)
        return -1;
    /* The kernel lists them in the order of their birth. */
    STRINGS_EACH (name, &names) {
        struct thread thread = {(pid_t)strtol(name, NULL, 10)};

        if (read_thread(pid, &thread) < 0)
            continue;
        threads->items = memory_grow(threads->items, threads->count, sizeof thread);
        threads->items[threads->count++] = thread;
    }
    return threads->count && threads->items[0].id == pid
               ? 0
               : fail_with(ESRCH, "process %d has gone", pid);
}

void threads_free(struct threads *threads)
{
    free_pointer(&threads->items);
    threads->count = 0;
}

static char *read_fact(const char *folder, const char *name)
{
    char *text = file_read_in(folder, name);

    if (!text)
        return text_copy("unknown");
    text[strcspn(text, "\n")] = '\0';
    return text;
}

char *thread_describe(pid_t pid, const struct thread *thread)
{
    AUTO_FREE char *folder = folder_of(pid, thread->id);
    AUTO_FREE char *name = read_fact(folder, "comm");
    AUTO_FREE char *channel = read_fact(folder, "wchan");
    AUTO_FREE char *call = read_fact(folder, "syscall");
    AUTO_FREE char *stack = file_read_in(folder, "stack");

    return text_format("thread %d (%s): state %c, wchan %s%s\nsyscall %s\n%s", thread->id, name,
                       thread->state, channel,
                       thread->wait == WAITS_FOR_MUTEX ? ", waiting for a mutex" : "", call,
                       stack ? stack : "");
}

int process_list_descriptors(pid_t pid, struct strings *links)
{
    AUTO_FREE char *folder = path_join(process_folder(pid).text, "fd");
    AUTO_STRINGS struct strings numbers = {0};
    int result = folder_list(folder, false, &numbers);

    STRINGS_EACH (number, &numbers)
        strings_add(links, path_join(folder, number));
    return result;
}

char *process_open_file(const char *link)
{
    char target[PATH_MAX];
    ssize_t length = readlink(link, target, sizeof target);

    return length > 0 ? text_copy_part(target, (size_t)length) : NULL;
}

struct strings process_open_files(pid_t pid)
{
    AUTO_STRINGS struct strings links = {0};
    struct strings files = {0};

    process_list_descriptors(pid, &links);
    STRINGS_EACH (link, &links) {
        char *file = process_open_file(link);

        if (file)
            strings_add(&files, file);
    }
    return files;
}

static bool table_has_unsent_data(pid_t pid, const char *name, const struct strings *files)
{
    enum {
        UNSENT = 4,
        INODE = 9
    };
    AUTO_FREE char *table = file_read_in(process_folder(pid).text, name);
    char *rest = table;

    /* When in doubt: yes. */
    if (!table)
        return error_code() != ENOENT;
    for (const char *line = strsep(&rest, "\n"); line; line = strsep(&rest, "\n")) {
        AUTO_STRINGS struct strings words = strings_split(line, " ");

        if (words.count <= INODE || strtoul(words.items[UNSENT], NULL, 16) == 0)
            continue;

        AUTO_FREE char *socket = text_format("socket:[%s]", words.items[INODE]);

        if (strings_contain(files, socket))
            return true;
    }
    return false;
}

bool process_has_unsent_data(pid_t pid)
{
    AUTO_STRINGS struct strings files = process_open_files(pid);

    return table_has_unsent_data(pid, "net/tcp", &files) ||
           table_has_unsent_data(pid, "net/tcp6", &files);
}
