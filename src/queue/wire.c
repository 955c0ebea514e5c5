#include "queue/wire.h"

#include "base/file.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/path.h"
#include "config/config.h"
#include "linux/mount.h"

#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

char *wire_folder(const char *state_dir)
{
    return path_join(state_dir, ".queue");
}

static char *note_path(const char *folder, const char *node)
{
    return config_node_follows_host(node) && !mount_seems_remote(folder)
               ? path_join(folder, "@name")
               : NULL;
}

char *wire_queue_name(const char *folder, const char *node)
{
    AUTO_FREE char *path = note_path(folder, node);
    AUTO_FREE char *name = path ? file_read(path) : NULL;

    return name && config_check_name(name) == 0 ? TAKE(name) : text_copy(node);
}

int wire_keep_queue_name(const char *folder, const char *node, const char *name)
{
    AUTO_FREE char *path = note_path(folder, node);
    AUTO_FREE char *kept = path ? file_read(path) : NULL;

    return !path || text_equal(kept, name) ? 0 : file_replace(path, name);
}

struct sockaddr_un wire_address(int folder, const char *node)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    snprintf(address.sun_path, sizeof address.sun_path, "%s/%.64s", path_of_fd(folder).text, node);
    return address;
}

char *wire_frame(const struct strings *items, size_t *length)
{
    AUTO_FREE char *body = items_pack(items, length);
    uint32_t head = (uint32_t)*length;
    char *frame = memory_zeroed(sizeof head + *length);

    memcpy(mempcpy(frame, &head, sizeof head), body, *length);
    *length += sizeof head;
    return frame;
}
