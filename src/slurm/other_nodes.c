#include "slurm/other_nodes.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/units.h"
#include "cell/results/pairs.h"
#include "linux/event.h"
#include "linux/tool.h"
#include "slurm/job_table.h"
#include "slurm/protocol.h"
#include "slurm/ties.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define TRIES 3

/* A job, or one part of a heterogeneous one. */
struct part {
    struct controller controller;
    const struct user *user;
    const char *job; /* the id of the first */
    const char *nodes;
    const char *number; /* NULL for the first */
};

/* The step takes nothing that the job's own steps could still have. */
#define STEP_OPTIONS                                                                               \
    "--job-name=stage-out --overlap --ntasks-per-node=1 --cpus-per-task=1 --mem=0 --gres=none "    \
    "--mpi=none --cpu-bind=none --kill-on-bad-exit=0 --wait=0 --input=none --chdir=/"

static struct strings make_command(const struct part *part, const char *srun)
{
    AUTO_STRINGS struct strings options = strings_split(STEP_OPTIONS, " ");
    struct strings words = {0};

    strings_add(&words, text_copy(srun));
    strings_add(&words, text_format("--jobid=%s", part->job));
    if (part->number)
        strings_add(&words, text_format("--het-group=%s", part->number));
    strings_add(&words, text_format("--nodelist=%s", part->nodes));
    STRINGS_EACH (option, &options)
        strings_add(&words, text_copy(option));
    strings_add(&words, text_copy("/bin/sh"));
    strings_add(&words, text_copy("-c"));
    strings_add(&words, text_copy("exit ${" STATUS_VARIABLE ":-1}"));
    strings_add(&words, NULL);
    return words;
}

/* Returns srun's exit status, and what it has said. */
static int run_step(const struct part *part, const char *request, struct strings *lines)
{
    AUTO_FREE char *srun = controller_program(&part->controller, "srun");
    AUTO_CLOSE int said = memfd_create("said", MFD_CLOEXEC);

    if (!srun || said < 0)
        return -1;

    AUTO_STRINGS struct strings command = make_command(part, srun);
    AUTO_FREE char *conf = text_format("SLURM_CONF=%s", part->controller.conf);
    AUTO_FREE char *asking = text_format(REQUEST_VARIABLE "=%s", request);
    const struct tool tool = {
        .argv = (const void *)command.items,
        .patience = NEVER, /* each node gives up on a copy that stalls */
        .environment = (const char *const[]){conf, asking, NULL},
        .user = part->user,
        .folder = "/",
        .error_fd = said,
    };
    struct tool_process process;

    if (tool_start(&tool, &process) < 0)
        return -1;
    tool_finish(&tool, &process);

    AUTO_FREE char *text =
        lseek(said, 0, SEEK_SET) == 0 ? file_read_fd(said, "srun's output", 64 * MIB, NULL) : NULL;

    *lines = strings_split(text ? text : "", "\n");
    return child_exit_code(&process.child);
}

/* What the nodes have said of the stage-outs' sources, by their numbers. */
struct sources {
    struct source {
        bool is_found;
        char *path; /* if a node lacks it */
    } * items;
    size_t count;
};

static void sources_free(struct sources *sources)
{
    for (size_t i = 0; i < sources->count; i++)
        free(sources->items[i].path);
    free(sources->items);
}

/* `words` are its number and, from a node that lacks it, a space and its path. */
static void note_source(struct sources *sources, const char *words, bool is_found)
{
    const char *path = strchr(words, ' ');
    int64_t number = number_read(words, NULL);

    if (number < 0 || number >= MOST_PAIRS)
        return;
    while (sources->count <= (size_t)number) {
        sources->items = memory_grow(sources->items, sources->count, sizeof *sources->items);
        sources->items[sources->count++] = (struct source){0};
    }
    sources->items[number].is_found |= is_found;
    if (!is_found && path)
        text_replace(&sources->items[number].path, text_copy(path + 1));
}

/* Returns srun's status. */
static int ask(const struct part *part, const char *request, struct sources *sources)
{
    AUTO_STRINGS struct strings lines = {0};
    int status = run_step(part, request, &lines);

    STRINGS_EACH (line, &lines) {
        const char *start = strstr(line, "jobcell: ");
        const char *ours = start ? text_after(start, "jobcell: ") : NULL;

        if (!ours)
            continue;
        if (text_after(ours, FOUND_MARK))
            note_source(sources, text_after(ours, FOUND_MARK), true);
        else if (text_after(ours, LACKS_MARK))
            note_source(sources, text_after(ours, LACKS_MARK), false);
        else
            log_line("%s", ours);
    }
    return status;
}

/* Returns whether there is one. */
static bool tell_of_missing_sources(const struct part *part, const struct sources *sources)
{
    bool is_any_missing = false;

    for (size_t i = 0; i < sources->count; i++) {
        const struct source *source = &sources->items[i];

        if (source->is_found || !source->path)
            continue;
        log_line("cell %s: --stage-out: there is no %s on any of the job's nodes", part->job,
                 source->path);
        is_any_missing = true;
    }
    return is_any_missing;
}

static void tell_of_silence(const char *job)
{
    log_line("cell %s: the job's other nodes take no more steps, and stage out as it completes",
             job);
}

/* A step that is refused or killed says nothing of the nodes, so it is tried again. */
static enum answer insist(const struct part *part, const char *request, struct sources *sources)
{
    for (int tries = 0; tries < TRIES && !event_interrupted(); tries++) {
        int status = ask(part, request, sources);

        if (status == 0 || status == UNDELIVERED_STATUS)
            return status == 0 ? ANSWER_DELIVERED : ANSWER_UNDELIVERED;
    }
    return ANSWER_NONE;
}

static enum answer deliver_part(const struct part *part, const char *request)
{
    __attribute__((cleanup(sources_free))) struct sources sources = {0};
    enum answer answer = insist(part, request, &sources);

    if (answer == ANSWER_NONE)
        tell_of_silence(part->job);
    if (answer == ANSWER_NONE || !tell_of_missing_sources(part, &sources))
        return answer;
    /* It may be a typing mistake, and the work is there under another name. */
    insist(part, REQUEST_HOLD, &sources);
    return ANSWER_NO_SOURCE;
}

enum answer other_nodes_deliver(const struct cell *cell)
{
    const struct ties ties = ties_of(cell);

    return deliver_part(&(struct part){ties.controller, &cell->user, cell->id, ties.nodes},
                        REQUEST_DELIVER);
}

enum column {
    NUMBER,
    NODES,
    STATE,
};

static int list_parts(const struct controller *controller, const char *job, struct job_table *parts)
{
    for (int tries = 0; tries < TRIES && !event_interrupted(); tries++)
        if (job_table_ask_for(controller, "HetJobOffset NodeList State", job, parts) == 0)
            return 0;
    return -1;
}

int other_parts_deliver(const struct slurm_job *job, const struct config *config)
{
    const struct controller controller = controller_of(config);
    AUTO_USER struct user user = {0};
    AUTO_JOB_TABLE struct job_table parts = {0};
    char *const *row = NULL;
    bool has_failed = false;

    if (user_of_uid(job->uid, &user) < 0 || list_parts(&controller, job->id, &parts) < 0)
        tell_of_silence(job->id);
    for (size_t i = 0; (row = job_table_row(&parts, i)); i++) {
        if (number_read(row[NUMBER], NULL) <= 0 || !*row[NODES])
            continue;
        if (text_equal(row[STATE], "COMPLETING"))
            tell_of_silence(job->id);
        if (controller_state_is_over(row[STATE]))
            continue;

        const struct part part = {controller, &user, job->id, row[NODES], row[NUMBER]};
        enum answer answer = deliver_part(&part, REQUEST_DELIVER_IF_ANY);

        has_failed |= answer == ANSWER_UNDELIVERED || answer == ANSWER_NO_SOURCE;
    }
    return has_failed ? fail("the stage-out of one of its parts failed") : 0;
}
