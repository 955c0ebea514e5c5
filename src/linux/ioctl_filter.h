/* Forbids some ioctl requests to this process and all that it starts, with seccomp. */
#pragma once

/* They fail with EPERM. The list ends with 0. `later_call` is a system call that does the same on
 * newer kernels and is to look missing, or -1. Call it as root. Sets only errno. */
int ioctl_filter_forbid(const unsigned *requests, int later_call);
