#include "queue/wire.h"

#include "base/items.h"
#include "base/memory.h"
#include "base/path.h"

#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

char *wire_folder(const char *state_dir)
{
    return path_join(state_dir, ".queue");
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
