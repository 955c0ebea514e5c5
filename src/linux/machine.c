#include "linux/machine.h"

#include "base/file.h"

#include <string.h>
#include <sys/random.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

const char *machine_name(void)
{
    static struct utsname names;

    if (!names.nodename[0] && uname(&names) == 0)
        names.nodename[strcspn(names.nodename, ".")] = '\0';
    return names.nodename[0] ? names.nodename : "localhost";
}

const char *machine_boot_id(void)
{
    static char *id;

    if (!id && (id = file_read("/proc/sys/kernel/random/boot_id")))
        id[strcspn(id, "\n")] = '\0';
    return id;
}

uint32_t machine_random(void)
{
    uint32_t value = 0;
    struct timespec time;

    if (getrandom(&value, sizeof value, GRND_NONBLOCK) == sizeof value)
        return value;
    /* Early in a boot, the kernel has no randomness to give. */
    clock_gettime(CLOCK_REALTIME, &time);
    return (uint32_t)time.tv_nsec ^ (uint32_t)time.tv_sec << 12 ^ (uint32_t)getpid() << 16;
}
