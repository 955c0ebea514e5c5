/* Runs jobcell under ptrace, and strikes at one of its state-changing system calls.
 *
 *   crash-at LOG list COMMAND...           writes every such call to LOG, as "POINT NAME"
 *   crash-at LOG FAULT POINT COMMAND...    writes that one to LOG if it is reached
 *
 * FAULT is `kill` (the calling process), `kill-all` (every jobcell process of the command) or an
 * errno value, which the call then fails with. POINT is "0.1.2:7": the seventh such call of the
 * second child of the command's first child. Counting for each process keeps a point the same
 * however the processes interleave. Threads count with their process, since any of them may take a
 * task. A process that becomes another program is let go. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#define CALL(name) [SYS_##name] = #name

static const char *const calls[] = {
    CALL(openat),    CALL(write),     CALL(mkdir),     CALL(mkdirat),   CALL(mknodat),
    CALL(rmdir),     CALL(unlink),    CALL(unlinkat),  CALL(rename),    CALL(renameat),
    CALL(linkat),    CALL(symlinkat), CALL(chmod),     CALL(fchmod),    CALL(fchmodat),
    CALL(fchown),    CALL(utimensat), CALL(ftruncate), CALL(fallocate), CALL(copy_file_range),
    CALL(fsync),     CALL(syncfs),    CALL(ioctl),     CALL(quotactl),  CALL(fcntl),
    CALL(flock),     CALL(mount),     CALL(umount2),   CALL(unshare),   CALL(setns),
    CALL(chroot),    CALL(clone),     CALL(clone3),    CALL(execve),    CALL(exit_group),
    CALL(kill),      CALL(sendto),    CALL(setsid),    CALL(setgroups), CALL(pwrite64),
    CALL(fdatasync), CALL(bind),      CALL(setresgid), CALL(setresuid), CALL(pidfd_send_signal),
    CALL(renameat2), CALL(fsetxattr), CALL(sendmsg),
};

struct tracee {
    pid_t pid;              /* 0 once it is gone */
    char path[48];          /* empty until its parent has reported the fork */
    struct tracee *process; /* itself, unless it is a thread */
    int calls;
    int children;
    int failing;  /* the errno for the call that it is in */
    bool waiting; /* for its path */
};

static struct tracee tracees[512];
static size_t count;
static const char *fault;
static const char *point;
static FILE *log_file;

static struct tracee *find(pid_t pid)
{
    for (size_t i = 0; i < count; i++)
        if (tracees[i].pid == pid)
            return &tracees[i];
    if (count == sizeof tracees / sizeof *tracees)
        errx(2, "too many processes");
    tracees[count].pid = pid;
    tracees[count].process = &tracees[count];
    return &tracees[count++];
}

static const char *changing_call(const struct user_regs_struct *registers)
{
    unsigned long long number = registers->orig_rax;

    if (number >= sizeof calls / sizeof *calls ||
        (number == SYS_openat &&
         !(registers->rdx & (O_CREAT | __O_TMPFILE) & ~(unsigned)O_DIRECTORY)) ||
        (number == SYS_write && registers->rdi <= STDERR_FILENO) ||
        (number == SYS_fcntl && registers->rsi != F_OFD_SETLK) ||
        (number == SYS_ioctl && _IOC_TYPE(registers->rsi) == 'T'))
        return NULL;
    return calls[number];
}

static void strike(struct tracee *tracee, struct user_regs_struct *registers)
{
    if (strcmp(fault, "kill-all") == 0) {
        for (size_t i = 0; i < count; i++)
            if (tracees[i].pid)
                kill(tracees[i].pid, SIGKILL);
    } else if (strcmp(fault, "kill") == 0) {
        kill(tracee->pid, SIGKILL);
    } else {
        tracee->failing = (int)strtol(fault, NULL, 10);
        registers->orig_rax = -1ULL;
        ptrace(PTRACE_SETREGS, tracee->pid, 0, registers);
    }
}

static void at_call(struct tracee *tracee)
{
    struct __ptrace_syscall_info info;
    struct user_regs_struct registers;
    char here[64];

    if (ptrace(PTRACE_GET_SYSCALL_INFO, tracee->pid, sizeof info, &info) < 0 ||
        ptrace(PTRACE_GETREGS, tracee->pid, 0, &registers) < 0)
        return;
    if (info.op == PTRACE_SYSCALL_INFO_EXIT && tracee->failing) {
        registers.rax = (unsigned long long)-(long long)tracee->failing;
        ptrace(PTRACE_SETREGS, tracee->pid, 0, &registers);
        tracee->failing = 0;
    }
    const char *name = info.op == PTRACE_SYSCALL_INFO_ENTRY ? changing_call(&registers) : NULL;
    if (!name)
        return;
    snprintf(here, sizeof here, "%s:%d", tracee->path, ++tracee->process->calls);
    if (point && strcmp(here, point) != 0)
        return;
    fprintf(log_file, "%s %s\n", here, name);
    if (point)
        strike(tracee, &registers);
}

static void at_fork(struct tracee *parent)
{
    unsigned long pid = 0;
    char path[sizeof parent->path];

    if (ptrace(PTRACE_GETEVENTMSG, parent->pid, 0, &pid) < 0)
        return;
    struct tracee *child = find((pid_t)pid);
    if (syscall(SYS_tgkill, parent->process->pid, child->pid, 0) == 0) {
        child->process = parent->process;
        memcpy(path, parent->path, sizeof path);
    } else {
        snprintf(path, sizeof path, "%.32s.%d", parent->path, ++parent->process->children);
    }
    memcpy(child->path, path, sizeof path);
    if (child->waiting)
        ptrace(PTRACE_SYSCALL, child->pid, 0, 0);
    child->waiting = false;
}

/* A parent that is killed in its fork never reports it. */
static void release_orphans(void)
{
    for (size_t i = 0; i < count; i++) {
        if (tracees[i].pid && tracees[i].waiting) {
            tracees[i].waiting = false;
            ptrace(PTRACE_SYSCALL, tracees[i].pid, 0, 0);
        }
    }
}

static void at_stop(struct tracee *tracee, int status)
{
    int event = status >> 16;
    long signal_to_pass = 0;

    if (WSTOPSIG(status) == (SIGTRAP | 0x80)) {
        at_call(tracee);
    } else if (event == PTRACE_EVENT_EXEC) {
        ptrace(PTRACE_DETACH, tracee->pid, 0, 0);
        tracee->pid = 0;
        return;
    } else if (event == PTRACE_EVENT_FORK || event == PTRACE_EVENT_CLONE) {
        at_fork(tracee);
    } else if (event == PTRACE_EVENT_STOP && !*tracee->path) {
        tracee->waiting = true;
        return;
    } else if (!event) {
        signal_to_pass = WSTOPSIG(status);
    }
    ptrace(PTRACE_SYSCALL, tracee->pid, 0, signal_to_pass);
}

static bool is_meant_to_stay(pid_t pid)
{
    char text[64] = "";

    snprintf(text, sizeof text, "/proc/%d/comm", pid);
    int fd = open(text, O_RDONLY | O_CLOEXEC);
    ssize_t got = read(fd, text, sizeof text - 1);
    close(fd);
    return got > 0 && (strstr(text, "-holder") || strstr(text, "-warden"));
}

static bool is_over(void)
{
    for (size_t i = 0; i < count; i++)
        if (tracees[i].pid && (i == 0 || !is_meant_to_stay(tracees[i].pid)))
            return false;
    return true;
}

static void start(char **command)
{
    pid_t pid = fork();

    if (pid == 0) {
        raise(SIGSTOP);
        execv(command[0], command);
        err(127, "%s", command[0]);
    }
    if (waitpid(pid, NULL, WUNTRACED) < 0 ||
        ptrace(PTRACE_SEIZE, pid, 0,
               PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEFORK | PTRACE_O_TRACECLONE |
                   PTRACE_O_TRACEEXEC) < 0)
        err(2, "cannot trace");
    kill(pid, SIGCONT);
    /* Our own execve is no crash point. */
    for (int status = 0; waitpid(pid, &status, 0) == pid && status >> 16 != PTRACE_EVENT_EXEC;)
        ptrace(PTRACE_CONT, pid, 0, 0);
    strcpy(find(pid)->path, "0");
    ptrace(PTRACE_SYSCALL, pid, 0, 0);
}

int main(int argc, char **argv)
{
    int exit_status = 0;

    if (argc < 5 || !(log_file = fopen(argv[1], "we")))
        errx(2, "usage: crash-at LOG list|FAULT POINT COMMAND...");
    fault = argv[2];
    bool lists = strcmp(fault, "list") == 0;

    point = lists ? NULL : argv[3];
    start(argv + (lists ? 3 : 4));

    while (!is_over()) {
        int status = 0;
        pid_t pid = waitpid(-1, &status, __WALL);
        if (pid < 0)
            err(2, "waitpid");
        struct tracee *tracee = find(pid);

        if (WIFSTOPPED(status)) {
            at_stop(tracee, status);
            continue;
        }
        if (tracee == tracees)
            exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
        tracee->pid = 0;
        if (WIFSIGNALED(status))
            release_orphans();
    }
    fclose(log_file);
    return exit_status;
}
