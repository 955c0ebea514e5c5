/* close-devices CGROUP MINOR MINOR: closes two devices with those minor numbers to a version 2
 * cgroup, as Slurm does: with a program that one in a child cgroup replaces. */
#include <fcntl.h>
#include <linux/bpf.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;

    const struct bpf_insn program[] = {
        {BPF_LDX | BPF_W | BPF_MEM, 2, 1, offsetof(struct bpf_cgroup_dev_ctx, minor), 0},
        {BPF_ALU64 | BPF_MOV | BPF_K, 0, 0, 0, 0},
        {BPF_JMP | BPF_JEQ | BPF_K, 2, 0, 2, (int)strtol(argv[2], NULL, 10)},
        {BPF_JMP | BPF_JEQ | BPF_K, 2, 0, 1, (int)strtol(argv[3], NULL, 10)},
        {BPF_ALU64 | BPF_MOV | BPF_K, 0, 0, 0, 1},
        {BPF_JMP | BPF_EXIT},
    };
    union bpf_attr request;

    memset(&request, 0, sizeof request);
    request.prog_type = BPF_PROG_TYPE_CGROUP_DEVICE;
    request.insns = (uintptr_t)program;
    request.insn_cnt = sizeof program / sizeof *program;
    request.license = (uintptr_t) "";

    long fd = syscall(SYS_bpf, BPF_PROG_LOAD, &request, sizeof request);

    memset(&request, 0, sizeof request);
    request.target_fd = (uint32_t)open(argv[1], O_RDONLY | O_CLOEXEC);
    request.attach_bpf_fd = (uint32_t)fd;
    request.attach_type = BPF_CGROUP_DEVICE;
    request.attach_flags = BPF_F_ALLOW_OVERRIDE;
    if (fd >= 0 && syscall(SYS_bpf, BPF_PROG_ATTACH, &request, sizeof request) == 0)
        return 0;
    perror("close-devices");
    return 1;
}
