/* Requests to the queue's socket, with a form feed between two and a line end for each NUL. One
 * that starts with ! brings its own length. The daemon has an empty database, and starts no job. */
#include "base/clock.h"
#include "base/units.h"
#include "fuzz.h"
#include "queue/daemon/requests.h"
#include "queue/daemon/waiters.h"
#include "queue/daemon/work.h"
#include "queue/store/database.h"

#include <sys/socket.h>
#include <unistd.h>

static struct config config;
static struct service service;

static void open_service(void)
{
    config = (struct config){.node = text_copy("n1"),
                             .state_dir = text_copy(fuzz_folder()),
                             .half_life = DAY,
                             .mail_program = text_copy("/bin/true")};
    service.daemon = (struct daemon){&config, {{{8, 8 * GIB, 2, GIB}}, .enforces_memory = true}};
    service.daemon.settings.stamp = text_copy("");
    service.server = (struct server){-1, -1, -1, NULL, requests_handle, waiters_lose, &service};
    expect(server_open(&service.server, &config, config.node) == 0);
}

static void ask(char *request, size_t length)
{
    struct sockaddr_un address = wire_address(service.server.folder, config.node);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
    bool is_raw = *request == '!';

    for (size_t i = 0; i < length; i++)
        if (request[i] == '\n')
            request[i] = '\0';
    expect(connect(fd, (struct sockaddr *)&address, sizeof address) == 0);
    if (!is_raw)
        send(fd, &(uint32_t){(uint32_t)length}, sizeof(uint32_t), MSG_NOSIGNAL);
    send(fd, request + is_raw, length - is_raw, MSG_NOSIGNAL);
    for (int turn = 0; turn < 4; turn++)
        server_attend(&service.server);
    database_begin();
    work_in_turns(&service.daemon);
    expect(database_commit() == 0);
    waiters_answer(&service);
    close(fd);
    for (int turn = 0; service.server.clients; turn++) {
        expect(turn < 100);
        server_attend(&service.server);
    }
}

void fuzz(char *text, size_t length)
{
    /* That would read this machine's config. */
    if (memmem(text, length, "reload", strlen("reload")))
        return;
    if (!config.node)
        open_service();
    expect(database_open(":memory:") == 0);
    for (char *end = text + length; text < end;) {
        char *stop = memchr(text, '\f', (size_t)(end - text));
        size_t size = (size_t)((stop ? stop : end) - text);

        ask(text, size);
        text += size + 1;
    }
    database_close();
}
