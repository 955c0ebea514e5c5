#include "slurm/held_service.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/items.h"
#include "base/memory.h"
#include "cell/holdings.h"
#include "cell/survey.h"
#include "cell/sweep.h"
#include "linux/daemon.h"
#include "linux/event.h"
#include "linux/tool.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

struct asker {
    const struct config *config;
    int64_t uid;
    bool has_cell_on_its_way; /* to being held */
};

static void notice_coming_hold(struct cell *cell, enum cell_state state, void *context)
{
    struct asker *asker = context;

    asker->has_cell_on_its_way |=
        cell->user.uid == asker->uid && cell->hold.since && state != CELL_HELD;
}

/* A user is told of a hold while the job is still completing, and may be quick. */
static int list_when_settled(struct asker *asker, const char *name, struct strings *held)
{
    struct retry retry = retry_until(clock_now() + MINUTE);

    do {
        asker->has_cell_on_its_way = false;
        survey_cells(
            asker->config,
            &(struct survey){name, .quiet = true, .visit = notice_coming_hold, .context = asker});
    } while (asker->has_cell_on_its_way && retry_wait(&retry));
    if (holdings_list(asker->config, asker->uid, name, held) != 0 && !held->count)
        return fail("not all of the cells of %s can be read", asker->config->node);
    if (asker->has_cell_on_its_way && !held->count)
        return fail("the job's cell on %s is not cleaned up yet; try again later",
                    asker->config->node);
    return 0;
}

static int send_list(const struct strings *held, int data)
{
    size_t length = 0;
    AUTO_FREE char *bytes = items_pack(held, &length);

    return file_write_all(data, bytes, length);
}

static int send_files(const struct strings *holding, int data)
{
    AUTO_USER struct user owner = {0};

    if (user_of_uid(items_number(holding, "uid", -1), &owner) < 0)
        return -1;
    holdings_make_readable(holding, &owner);
    return tool_run(&(struct tool){
        .argv = (const char *const[]){"tar", "--create", "--sparse", "--format=posix",
                                      "--exclude=./lost+found", "--file=-", ".", NULL},
        .patience = NEVER, /* it ends when its reader does */
        .user = &owner,
        .folder = items_text(holding, "path", NULL),
        .output_fd = data,
    });
}

/* A deletion in the background would end with the job that has brought the request. Asking again
 * has it done now. */
static int destroy(const struct config *config, const char *name)
{
    for (int round = 0; round < 2; round++)
        if (sweep_destroy(config, name) != 0)
            return fail("cell %s cannot be deleted yet", name);
    return 0;
}

static int serve(struct asker *asker, const char *request, int data)
{
    const char *name = strchr(request, ' ') ? strchr(request, ' ') + 1 : NULL;
    AUTO_STRINGS struct strings held = {0};

    if (list_when_settled(asker, name, &held) < 0)
        return -1;
    if (text_equal(request, "list"))
        return send_list(&held, data);

    bool is_theirs = name && text_equal(items_text(&held, "name", NULL), name);

    if (text_after(request, "destroy "))
        return is_theirs ? destroy(asker->config, name) : 0;
    if (!text_after(request, "fetch "))
        return fail("this jobcell does not know the request '%.40s'", request);
    if (!is_theirs)
        return fail("you have no held cell %.80s on %s", name, asker->config->node);
    return send_files(&held, data);
}

static _Noreturn void answer(struct asker *asker, const char *request, int data, int status)
{
    daemon_detach("jobcell-held", (const int[]){data, status}, 2);

    const char *word = serve(asker, request, data) == 0 ? "done" : error_text();
    /* It fits in the pipe, which is read only after the other. */
    _exit(file_write_all(status, word, strlen(word)) < 0);
}

int held_service_answer(const struct config *config, int64_t uid, const char *request, int pipes[2])
{
    int data[2];
    int status[2];

    if (pipe2(data, O_CLOEXEC) < 0 || pipe2(status, O_CLOEXEC) < 0)
        return fail_errno("cannot make a pipe");

    pid_t pid = child_fork();

    if (pid == 0)
        answer(&(struct asker){config, uid}, request, data[1], status[1]);
    close(data[1]);
    close(status[1]);
    pipes[0] = data[0];
    pipes[1] = status[0];
    return pid < 0 ? -1 : 0;
}
