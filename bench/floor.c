/* The fewest system calls that give a command a cgroup, private /tmp, /dev/shm and IPC, and remove
 * them again. It keeps no record, kills nothing and deletes no files: a speed limit, not a runtime.
 *
 *   floor CGROUP2_DIR SCRATCH_DIR COMMAND [ARG...]      (as root; COMMAND is a full path) */
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define MUST(call) ((call) < 0 ? err(125, "%s", #call) : (void)0)

static pid_t fork_into(const char *cgroup)
{
    struct clone_args args = {
        .flags = CLONE_NEWNS | CLONE_NEWIPC | CLONE_INTO_CGROUP,
        .exit_signal = SIGCHLD,
        .cgroup = (__u64)open(cgroup, O_DIRECTORY | O_CLOEXEC),
    };

    return (pid_t)syscall(SYS_clone3, &args, sizeof args);
}

static void become_job(const char *scratch, char **command)
{
    MUST(mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL));
    MUST(mount(scratch, "/tmp", NULL, MS_BIND, NULL));
    MUST(mount("shm", "/dev/shm", "tmpfs", 0, NULL));
    MUST(execv(command[0], command));
}

int main(int argc, char **argv)
{
    char cgroup[PATH_MAX];
    char scratch[PATH_MAX];
    int status;
    pid_t pid;

    if (argc < 4)
        errx(125, "usage: floor CGROUP2_DIR SCRATCH_DIR COMMAND [ARG...]");
    MUST(snprintf(cgroup, sizeof cgroup, "%s/floor.%d", argv[1], getpid()));
    MUST(snprintf(scratch, sizeof scratch, "%s/floor.%d", argv[2], getpid()));
    MUST(mkdir(cgroup, 0755));
    MUST(mkdir(scratch, 0700));
    MUST(pid = fork_into(cgroup));
    if (pid == 0)
        become_job(scratch, argv + 3);
    MUST(waitpid(pid, &status, 0));
    MUST(rmdir(scratch));
    MUST(rmdir(cgroup));
    return status != 0;
}
