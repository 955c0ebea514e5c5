#include "slurm/shortcut.h"

#include "base/memory.h"
#include "base/text.h"
#include "config/site.h"
#include "config/state_note.h"
#include "linux/trust.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* The 1 is its version. Readers of records skip the line, since they do not know its key. */
#define OPENING "\nshortcut=\"1 "
#define CLOSING "\"\n"
#define NO_PATH "-"

enum {
    LONGEST_NOTE = 1024
};

/* What follows the job and the offset. */
enum word {
    TRAITS,
    MOUNTS,
    IPC,
    TMPDIR,
    WORDS
};

static bool is_plain_path(const char *path)
{
    for (const unsigned char *at = (const unsigned char *)path; *at; at++)
        if (*at <= ' ' || *at == '"' || *at == '%')
            return false;
    return *path == '/';
}

static bool has_plain_paths(const char *mounts, const char *ipc, const char *tmpdir)
{
    return is_plain_path(mounts) && (!ipc || is_plain_path(ipc)) && is_plain_path(tmpdir);
}

static char *heading(const char *job, int64_t offset)
{
    return text_format(OPENING "%s %" PRId64 " ", job, offset);
}

char *shortcut_format(const struct shortcut *shortcut, const char *job, int64_t offset)
{
    if (!has_plain_paths(shortcut->mounts, shortcut->ipc, shortcut->tmpdir))
        return NULL;

    AUTO_FREE char *start = heading(job, offset);
    AUTO_FREE char *note = text_format(
        "%sjoin%s%s%s %s %s %s" CLOSING, start, shortcut->is_for_tasks ? ",task" : "",
        shortcut->has_options ? ",options" : "", shortcut->is_confined ? ",confined" : "",
        shortcut->mounts, shortcut->ipc ? shortcut->ipc : NO_PATH, shortcut->tmpdir);

    return strlen(note) > LONGEST_NOTE ? NULL : TAKE(note);
}

static bool parse_words(const char *text, size_t length, struct shortcut *shortcut)
{
    AUTO_FREE char *line = text_copy_part(text, length);
    AUTO_STRINGS struct strings words = strings_split(line, " ");

    if (words.count != WORDS)
        return false;

    const char *ipc = text_equal(words.items[IPC], NO_PATH) ? NULL : words.items[IPC];

    if (!has_plain_paths(words.items[MOUNTS], ipc, words.items[TMPDIR]))
        return false;
    *shortcut = (struct shortcut){
        .is_for_tasks = text_has_word(words.items[TRAITS], ",", "task"),
        .has_options = text_has_word(words.items[TRAITS], ",", "options"),
        .is_confined = text_has_word(words.items[TRAITS], ",", "confined"),
        .mounts = text_copy(words.items[MOUNTS]),
        .ipc = text_copy_or_null(ipc),
        .tmpdir = text_copy(words.items[TMPDIR]),
    };
    return true;
}

bool shortcut_parse(const char *tail, const char *job, int64_t offset, struct shortcut *shortcut)
{
    size_t length = strlen(tail);
    const char *last_line = length ? memrchr(tail, '\n', length - 1) : NULL;

    if (!last_line)
        return false;

    AUTO_FREE char *expected = heading(job, offset + (last_line - tail));
    const char *words = text_after(last_line, expected);
    const char *end = words ? strchr(words, '"') : NULL;

    return text_equal(end, CLOSING) && parse_words(words, (size_t)(end - words), shortcut);
}

bool shortcut_read(int record, const char *job, struct shortcut *shortcut)
{
    char tail[LONGEST_NOTE + 1] = "";
    struct stat status;

    if (fstat(record, &status) < 0 || trust_is_open(&status))
        return false;

    off_t length = MIN(status.st_size, LONGEST_NOTE);
    off_t offset = status.st_size - length;

    return pread(record, tail, (size_t)length, offset) == length &&
           strlen(tail) == (size_t)length && shortcut_parse(tail, job, offset, shortcut);
}

bool shortcut_find(const char *node, const char *job, struct shortcut *shortcut)
{
    AUTO_SITE struct site site = {0};

    if (!node || !site_read(&site))
        return false;
    trust_as_root(site.trusted);

    AUTO_FREE char *state_dir = state_note_read(node);

    if (!state_dir)
        return false;

    AUTO_FREE char *path = text_format("%s/%s/%s", state_dir, node, job);
    AUTO_CLOSE int record =
        trust_path(path) < 0 ? -1 : open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

    return record >= 0 && shortcut_read(record, job, shortcut);
}

void shortcut_free(struct shortcut *shortcut)
{
    free_pointer(&shortcut->mounts);
    free_pointer(&shortcut->ipc);
    free_pointer(&shortcut->tmpdir);
}
