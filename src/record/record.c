#include "record/record.h"

#include "base/file.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/path.h"
#include "linux/lock.h"
#include "linux/trust.h"
#include "record/format.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    LIFE_LOCK,
    TEARDOWN_LOCK
};

#define OPEN_FLAGS (O_RDWR | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)

/* A mode bit takes no space on the disk. */
#define LOST_A_NOTE S_IXUSR

/* What a teardown notes must fit, however full the disk is by then. Other cells lose nothing by a
 * missing note. */
static int keep_room(const struct cell *cell, int fd, size_t beside)
{
    if (!cell->persistent && !cell_may_be_held(cell))
        return 0;
    return file_reserve_room(fd, (int64_t)beside + ROOM_FOR_NOTES);
}

static char *path_of(const struct cell *cell, bool retired)
{
    return text_format("%s/%s/%s", cell->state_dir, cell->node, retired ? cell->name : cell->id);
}

static bool is_unlinked(int fd)
{
    struct stat status;

    return fstat(fd, &status) == 0 && status.st_nlink == 0;
}

static bool is_same_file(int fd, const char *path)
{
    struct stat ours;
    struct stat named;

    return fstat(fd, &ours) == 0 && lstat(path, &named) == 0 && ours.st_ino == named.st_ino &&
           ours.st_dev == named.st_dev;
}

static int create_locked(const char *path)
{
    /* Until it is locked, a sweep may take the empty file for a crash and remove it. */
    for (int attempt = 0; attempt < 100; attempt++) {
        AUTO_CLOSE int fd = file_open_private(path, OPEN_FLAGS | O_CREAT | O_EXCL);

        if (fd < 0)
            return fail_errno("cannot create %s", path);
        if (lock_try(fd, LIFE_LOCK) < 0)
            return fail_in("%s", path);
        if (!lock_is_taken(fd, TEARDOWN_LOCK) && !is_unlinked(fd))
            return TAKE_FD(fd);
    }
    return fail("cannot create %s: it keeps being removed", path);
}

int record_create(struct cell *cell)
{
    AUTO_FREE char *path = path_of(cell, cell_is_closed(cell));
    AUTO_FREE char *text = format_cell(cell);
    if (strlen(text) > LARGEST_RECORD / 2)
        return fail("its environment and hooks are larger than %d MiB", LARGEST_RECORD / 2 >> 20);
    AUTO_CLOSE int fd = create_locked(path);

    if (fd < 0)
        return -1;
    if (keep_room(cell, fd, strlen(text)) < 0 || file_write_all(fd, text, strlen(text)) < 0) {
        unlink(path);
        return fail_in("%s", path);
    }
    cell->file.fd = TAKE_FD(fd);
    cell->file.bytes_read = (int64_t)strlen(text);
    return 0;
}

int record_open(const char *path, struct cell **cell)
{
    AUTO_CELL struct cell *opened = cell_new();
    struct stat status;
    size_t length = 0;

    opened->file.fd = open(path, OPEN_FLAGS);
    if (opened->file.fd < 0 || fstat(opened->file.fd, &status) < 0)
        return fail_errno("cannot open %s", path);
    if (!trust_is_ours(path, &status) || status.st_mode & (S_IWGRP | S_IWOTH))
        return fail_with(EPERM, "%s is unsafe: another user could have written it", path);

    AUTO_FREE char *text = file_read_fd(opened->file.fd, path, LARGEST_RECORD, &length);

    if (!text)
        return -1;
    opened->file.bytes_read = format_parse(text, length, opened);
    if (opened->file.bytes_read < 0)
        return fail_in("cannot use %s", path);
    cell_forget_former_boot(opened);
    *cell = TAKE(opened);
    return 0;
}

void record_discard_unfinished(const char *path)
{
    AUTO_CLOSE int fd = open(path, OPEN_FLAGS);
    AUTO_CELL struct cell *finished = NULL;

    /* The writer takes its lock and then looks for ours, so one of us sees the other. */
    if (fd >= 0 && lock_try(fd, TEARDOWN_LOCK) == 0 && !lock_is_taken(fd, LIFE_LOCK) &&
        record_open(path, &finished) < 0 && error_code() == ENODATA && is_same_file(fd, path))
        unlink(path);
}

static int append(const struct cell *cell, const char *text)
{
    if (file_write_all(cell->file.fd, text, strlen(text)) == 0)
        return 0;
    fchmod(cell->file.fd, S_IRUSR | S_IWUSR | LOST_A_NOTE);
    return fail_in("the record in %s", cell->state_dir);
}

bool record_lost_a_note(const struct cell *cell)
{
    struct stat status;

    return fstat(cell->file.fd, &status) < 0 || status.st_mode & LOST_A_NOTE;
}

int record_note_members(struct cell *cell, const void *const *members)
{
    AUTO_FREE char *text = format_members(cell, members);

    return append(cell, text);
}

int record_add(struct cell *cell, const struct strings *list, const char *item)
{
    AUTO_FREE char *text = format_item(cell, list, item);
    int64_t room = list == &cell->account.steps ? LARGEST_RECORD / 4 : LARGEST_RECORD / 2;

    if (cell->file.bytes_read > room)
        return fail_with(EFBIG, "its record is full");
    if (list == &cell->account.steps && keep_room(cell, cell->file.fd, strlen(text)) < 0)
        return fail_in("the record in %s", cell->state_dir);
    return append(cell, text);
}

int record_annotate(struct cell *cell, const char *key, const char *value)
{
    struct strings *annotations = &cell->annotations;

    items_add(annotations, key, value);

    AUTO_FREE char *text =
        format_item(cell, annotations, annotations->items[annotations->count - 1]);

    return append(cell, text);
}

void record_add_hint(const struct cell *cell, const char *line)
{
    if (cell->file.bytes_read < LARGEST_RECORD / 64 &&
        keep_room(cell, cell->file.fd, strlen(line)) == 0)
        file_write_all(cell->file.fd, line, strlen(line));
}

int record_reopen(struct cell *cell)
{
    int fd = open(path_of_fd(cell->file.fd).text, OPEN_FLAGS & ~O_NOFOLLOW);

    if (fd < 0)
        return fail_errno("cannot open the record again");
    close_fd(&cell->file.fd);
    cell->file.fd = fd;
    return 0;
}

int record_refresh(struct cell *cell)
{
    /* pread, because processes that share the open file share its offset. */
    for (;;) {
        char text[16384];
        ssize_t got =
            TEMP_FAILURE_RETRY(pread(cell->file.fd, text, sizeof text, cell->file.bytes_read));

        if (got < 0)
            return fail_errno("cannot read the record in %s", cell->state_dir);

        int64_t used = format_parse_notes(text, (size_t)got, cell);

        cell->file.bytes_read += used;
        if (got < (ssize_t)sizeof text || used == 0)
            return 0;
    }
}

bool record_is_gone(const struct cell *cell)
{
    return is_unlinked(cell->file.fd);
}

bool record_exists(const struct cell *cell)
{
    AUTO_FREE char *current = path_of(cell, false);
    AUTO_FREE char *retired = path_of(cell, true);
    AUTO_CELL struct cell *named = NULL;

    /* In the order in which the file is renamed, so that it cannot slip past. */
    if (record_open(current, &named) == 0 ? text_equal(named->generation, cell->generation)
                                          : error_code() != ENOENT && error_code() != ENODATA)
        return true;
    return access(retired, F_OK) == 0 || errno != ENOENT;
}

bool record_has_successor(const struct cell *cell)
{
    AUTO_FREE char *current = path_of(cell, false);

    return !is_same_file(cell->file.fd, current) && (access(current, F_OK) == 0 || errno != ENOENT);
}

int record_retire(struct cell *cell)
{
    AUTO_FREE char *current = path_of(cell, false);
    AUTO_FREE char *retired = path_of(cell, true);

    if (is_same_file(cell->file.fd, current) && rename(current, retired) < 0)
        return fail_errno("cannot rename %s", current);
    return 0;
}

int record_delete(struct cell *cell)
{
    for (int retired = 1; retired >= 0; retired--) {
        AUTO_FREE char *path = path_of(cell, retired);

        if (is_same_file(cell->file.fd, path))
            return unlink(path) < 0 ? fail_errno("cannot remove %s", path) : 0;
    }
    if (record_is_gone(cell))
        return 0;
    return fail("its record is not where it was written, in %s", cell->state_dir);
}

bool record_has_owner(const struct cell *cell)
{
    return lock_is_taken(cell->file.fd, LIFE_LOCK);
}

int record_claim(struct cell *cell)
{
    return lock_try(cell->file.fd, TEARDOWN_LOCK);
}

bool record_is_claimed(const struct cell *cell)
{
    return lock_is_taken(cell->file.fd, TEARDOWN_LOCK);
}

void record_unlock(struct cell *cell)
{
    lock_drop(cell->file.fd, LIFE_LOCK);
    lock_drop(cell->file.fd, TEARDOWN_LOCK);
}
