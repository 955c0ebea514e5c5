#include "linux/device_filter.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/bpf.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    RESULT,
    REQUEST,
    TYPE,
    MAJOR,
    MINOR
}; /* registers */

#define MOST_PROGRAMS 64

/* clang-format off */
#define LOAD(to, member) \
    {BPF_LDX | BPF_W | BPF_MEM, (to), REQUEST, offsetof(struct bpf_cgroup_dev_ctx, member), 0}
#define SKIP_UNLESS(from, value, count) {BPF_JMP | BPF_JNE | BPF_K, (from), 0, (count), (value)}
#define RETURN(allowed) {BPF_ALU64 | BPF_MOV | BPF_K, RESULT, 0, 0, (allowed)}, {BPF_JMP | BPF_EXIT}
/* clang-format on */

static void write_program(FILE *out, const struct strings *nodes)
{
    /* The upper half of `access_type` says what for, and nothing is allowed. */
    const struct bpf_insn start[] = {LOAD(TYPE, access_type),
                                     {BPF_ALU | BPF_AND | BPF_K, TYPE, 0, 0, 0xffff},
                                     LOAD(MAJOR, major),
                                     LOAD(MINOR, minor)};
    const struct bpf_insn end[] = {RETURN(true)};

    fwrite(start, sizeof start, 1, out);
    STRINGS_EACH (node, nodes) {
        char *colon = NULL;
        int major = (int)strtol(node + 2, &colon, 10);
        const struct bpf_insn rule[] = {
            SKIP_UNLESS(TYPE, *node == 'b' ? BPF_DEVCG_DEV_BLOCK : BPF_DEVCG_DEV_CHAR, 4),
            SKIP_UNLESS(MAJOR, major, 3),
            SKIP_UNLESS(MINOR, (int)strtol(colon + 1, NULL, 10), 2),
            RETURN(false),
        };

        fwrite(rule, sizeof rule, 1, out);
    }
    fwrite(end, sizeof end, 1, out);
}

static int load(const struct strings *nodes)
{
    AUTO_FREE char *program = NULL;
    size_t size = 0;
    FILE *out = memory_checked(open_memstream(&program, &size));
    struct rlimit callers = {0};
    union bpf_attr request;

    write_program(out, nodes);
    fclose(out);
    memset(&request, 0, sizeof request);
    request.prog_type = BPF_PROG_TYPE_CGROUP_DEVICE;
    request.insns = (uintptr_t)program;
    request.insn_cnt = (uint32_t)(size / sizeof(struct bpf_insn));
    request.license = (uintptr_t) "";
    /* Before Linux 5.11, all of root's programs count against this limit. */
    getrlimit(RLIMIT_MEMLOCK, &callers);
    setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY});

    int fd = (int)syscall(SYS_bpf, BPF_PROG_LOAD, &request, sizeof request);
    int result = fd < 0 ? fail_errno("cannot load a BPF program") : fd;

    setrlimit(RLIMIT_MEMLOCK, &callers);
    return result;
}

static int attach(int folder, int program)
{
    union bpf_attr request;

    memset(&request, 0, sizeof request);
    request.target_fd = (uint32_t)folder;
    request.attach_bpf_fd = (uint32_t)program;
    request.attach_type = BPF_CGROUP_DEVICE;
    request.attach_flags = BPF_F_ALLOW_MULTI;
    return (int)syscall(SYS_bpf, BPF_PROG_ATTACH, &request, sizeof request);
}

static int open_program(uint32_t id)
{
    union bpf_attr request;

    memset(&request, 0, sizeof request);
    request.prog_id = id;
    return (int)syscall(SYS_bpf, BPF_PROG_GET_FD_BY_ID, &request, sizeof request);
}

/* A program that an ancestor has attached as one to override no longer applies once the cgroup has
 * any of its own. So all that apply now become its own too. */
static int keep_inherited(int folder)
{
    uint32_t ids[MOST_PROGRAMS];
    union bpf_attr request;

    memset(&request, 0, sizeof request);
    request.query.target_fd = (uint32_t)folder;
    request.query.attach_type = BPF_CGROUP_DEVICE;
    request.query.query_flags = BPF_F_QUERY_EFFECTIVE;
    request.query.prog_ids = (uintptr_t)ids;
    request.query.prog_cnt = LENGTH(ids);
    if (syscall(SYS_bpf, BPF_PROG_QUERY, &request, sizeof request) < 0)
        return -1;
    for (uint32_t i = 0; i < request.query.prog_cnt; i++) {
        bool is_repeated = false;

        for (uint32_t earlier = 0; earlier < i; earlier++)
            is_repeated |= ids[earlier] == ids[i];

        AUTO_CLOSE int program = open_program(ids[i]);

        if (program < 0 || (!is_repeated && attach(folder, program) < 0))
            return -1;
    }
    return 0;
}

int device_filter_deny(const char *cgroup, const struct strings *nodes)
{
    AUTO_CLOSE int program = load(nodes);

    if (program < 0)
        return -1;

    AUTO_CLOSE int folder = open(cgroup, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (folder < 0 || keep_inherited(folder) < 0 || attach(folder, program) < 0)
        return fail_errno("cannot attach a BPF program to %s", cgroup);
    return 0;
}
