#include "queue/compat/layout.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "linux/cpus.h"

#include <sys/param.h>

static int64_t count_listed(const char *file)
{
    AUTO_FREE char *path = text_format("/sys/devices/system/%s", file);
    AUTO_FREE char *list = file_read(path);
    cpu_set_t listed = cpus_parse(list);

    return MAX(CPU_COUNT(&listed), 1);
}

struct layout layout_of_machine(void)
{
    int64_t per_core = count_listed("cpu/cpu0/topology/thread_siblings_list");
    int64_t per_socket = count_listed("cpu/cpu0/topology/core_siblings_list");

    return (struct layout){.sockets = MAX(count_listed("cpu/online") / per_socket, 1),
                           .cores_per_socket = MAX(per_socket / per_core, 1),
                           .threads_per_core = per_core,
                           .numa_nodes = count_listed("node/online")};
}
