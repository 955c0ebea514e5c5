#include "resource/scratch/label.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "linux/errand.h"
#include "linux/machine.h"
#include "linux/shared.h"
#include "linux/trust.h"
#include "record/format.h"
#include "record/record.h"
#include "resource/scratch/scratch.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define SUFFIX ".cell"

enum {
    FINDINGS_SIZE = 16 << 20,
    SEARCH_PATIENCE = 3000
};

struct search {
    const struct config *config;
    char *findings; /* records, each ending in NUL; shared with the errand */
};

static char *label_path(const struct cell *cell)
{
    AUTO_FREE char *scratch = scratch_path(cell);

    return text_format("%s" SUFFIX, scratch);
}

static int append(const struct cell *cell, int flags, const char *text)
{
    AUTO_FREE char *path = label_path(cell);
    AUTO_CLOSE int fd = file_open_private(path, flags | O_WRONLY | O_APPEND);

    if (fd < 0)
        return fail_errno("cannot open %s", path);
    return file_write_all(fd, text, strlen(text)) < 0 ? fail_in("%s", path) : 0;
}

int label_write(const struct cell *cell)
{
    struct cell public = *cell;

    /* The environment may hold secrets, and the label is on disk. */
    public.hooks.environment = (struct strings){0};
    AUTO_FREE char *text = format_cell(&public);
    return append(cell, O_CREAT | O_EXCL, text);
}

int label_note_members(const struct cell *cell, const void *const *members)
{
    AUTO_FREE char *text = format_members(cell, members);

    return append(cell, 0, text);
}

int label_keep_room(const struct cell *cell)
{
    AUTO_FREE char *path = label_path(cell);
    AUTO_CLOSE int fd = file_open_private(path, O_WRONLY);

    if (fd < 0)
        return fail_errno("cannot open %s", path);
    return file_reserve_room(fd, ROOM_FOR_NOTES / 8) < 0 ? fail_in("%s", path) : 0;
}

static int sync_path(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

    return fd < 0 || (fsync(fd) < 0 && errno != EINVAL)
               ? fail_errno("cannot write %s to disk", path)
               : 0;
}

int label_sync(const struct cell *cell)
{
    AUTO_FREE char *label = label_path(cell);
    AUTO_FREE char *node = path_parent(label);

    return sync_path(label) < 0 || sync_path(node) < 0 ? -1 : sync_path(cell->scratch.base);
}

bool label_exists(const struct cell *cell)
{
    AUTO_FREE char *path = label_path(cell);

    return access(path, F_OK) == 0 || errno != ENOENT;
}

bool label_exists_for_id(const struct config *config, const char *id)
{
    AUTO_FREE char *node = path_join(config->base_path, config->node);
    AUTO_FREE char *prefix = text_format("%s@", id);
    AUTO_STRINGS struct strings names = {0};

    folder_list(node, false, &names);
    STRINGS_EACH (name, &names)
        if (text_after(name, prefix))
            return true;
    return false;
}

int label_remove(const struct cell *cell)
{
    AUTO_FREE char *path = label_path(cell);

    return unlink(path) < 0 && errno != ENOENT ? fail_errno("cannot remove %s", path) : 0;
}

struct cell *label_imagine(const struct config *config, const char *name)
{
    AUTO_CELL struct cell *cell = cell_new();

    if (format_parse_name(name, cell) < 0)
        return NULL;
    cell->node = text_copy(config->node);
    cell->machine = text_copy(machine_name());
    cell->scratch.base = text_copy(config->base_path);
    cell->state_dir = text_copy(config->state_dir);
    cell->scratch.backend = text_copy("dir");
    cell->boot = text_copy(machine_boot_id() ? machine_boot_id() : "");
    cell->user = user_self();
    cell->state = CELL_STOPPING;
    cell->kill_timeout = config->kill_timeout;
    cell->staging.timeout = config->stage_timeout;
    return TAKE(cell);
}

/* A label is missing or unfinished after a power cut, and while another installation writes it. */
static bool is_old(const char *path)
{
    struct stat status;

    return lstat(path, &status) == 0 &&
           clock_calendar() - status.st_ctime * SECOND > MIN(clock_now(), MINUTE);
}

/* A power cut loses only the labels of cells that had nothing to keep. Any other loss proves
 * nothing, so a folder that has changed since the boot is held. */
static struct cell *without_label(struct cell *named)
{
    AUTO_FREE char *scratch = scratch_path(named);
    struct stat status;

    named->hold.armed =
        lstat(scratch, &status) == 0 && clock_calendar() - status.st_ctime * SECOND < clock_now();
    return named;
}

/* With its notes cut off, a live cell's record looks like that of one whose builder has died. */
static bool record_is_stunted(const struct cell *cell)
{
    return cell->persistent && cell->state == CELL_STARTING && !cell->rebooted &&
           !record_has_owner(cell);
}

static int read_state(const void *cell, progress_count *progress)
{
    AUTO_FREE char *path = label_path(cell);
    AUTO_CELL struct cell *labelled = NULL;

    (void)progress;
    return record_open(path, &labelled) < 0 ? -1 : (int)labelled->state;
}

bool label_outranks_record(const struct cell *cell)
{
    return record_is_stunted(cell) &&
           errand_run(&(struct errand){"reading a label", read_state, cell, SEARCH_PATIENCE}) ==
               CELL_LIVE;
}

static struct cell *read_orphan(const struct config *config, const char *name)
{
    AUTO_CELL struct cell *named = label_imagine(config, name);
    AUTO_CELL struct cell *labelled = NULL;

    if (!named || record_exists(named))
        return NULL;
    bool in_use = scratch_is_locked(named);

    AUTO_FREE char *label = label_path(named);
    AUTO_FREE char *scratch = scratch_path(named);

    if (record_open(label, &labelled) < 0) {
        bool lost = error_code() == ENOENT || error_code() == ENODATA;

        return lost && !in_use && (is_old(label) || is_old(scratch)) ? without_label(TAKE(named))
                                                                     : NULL;
    }
    /* The label names the machine and the state folder that own the scratch. */
    if (!text_equal(labelled->name, name) || !text_equal(labelled->machine, named->machine) ||
        record_exists(labelled) || record_is_gone(labelled))
        return NULL;
    /* A persistent cell has no supervisor to hold the lock. */
    in_use |= labelled->persistent && labelled->state == CELL_LIVE && !labelled->rebooted &&
              !labelled->hold.since;
    labelled->state = in_use ? CELL_LIVE : CELL_STOPPING;
    text_replace(&labelled->scratch.base, TAKE(named->scratch.base));
    text_replace(&labelled->node, TAKE(named->node));
    text_replace(&labelled->state_dir, TAKE(named->state_dir));
    return TAKE(labelled);
}

static int find_orphans(const void *context, progress_count *progress)
{
    const struct search *search = context;
    AUTO_FREE char *node = path_join(search->config->base_path, search->config->node);
    AUTO_STRINGS struct strings names = {0};
    char *end = search->findings;

    if (trust_folder(search->config->base_path) < 0 || trust_folder(node) < 0 ||
        folder_list(node, false, &names) < 0)
        return error_code() == ENOENT ? 0 : fail_in("base folder");
    STRINGS_EACH (name, &names) {
        char *suffix = strrchr(name, '.');

        if (text_equal(suffix, SUFFIX))
            *suffix = '\0';
    }
    strings_sort(&names);
    for (size_t i = 0; i < names.count; i++, ++*progress) {
        if (i > 0 && text_equal(names.items[i], names.items[i - 1]))
            continue;

        AUTO_CELL struct cell *orphan = read_orphan(search->config, names.items[i]);
        AUTO_FREE char *text = orphan ? format_cell(orphan) : NULL;

        if (text && end + strlen(text) + 2 > search->findings + FINDINGS_SIZE)
            return fail("%s has more orphans than one sweep can take; sweep again", node);
        if (text)
            end = stpcpy(end, text) + 1;
    }
    return 0;
}

int label_each_orphan(const struct config *config, void (*visit)(struct cell *cell, void *context),
                      void *context)
{
    if (config_turns_cells_off(config))
        return 0;

    AUTO_FREE char *what = text_format("reading %s", config->base_path);
    const struct search search = {config, shared_new(FINDINGS_SIZE)};

    if (!search.findings)
        return -1;

    int result = errand_run(&(struct errand){
        .what = what, .work = find_orphans, .context = &search, .patience = SEARCH_PATIENCE});
    struct error cause = *error_current();

    for (const char *text = search.findings; *text; text += strlen(text) + 1) {
        AUTO_CELL struct cell *orphan = cell_new();

        if (format_parse(text, strlen(text), orphan) >= 0)
            visit(orphan, context);
    }
    shared_free(search.findings, FINDINGS_SIZE);
    *error_current() = cause;
    return result;
}
