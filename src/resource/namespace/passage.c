#include "resource/namespace/passage.h"

#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/units.h"
#include "linux/mount.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

/* Each takes a descriptor and a mount, and a user can make any number of names in /tmp. */
#define MOST_PASSED 256
#define LARGEST_CREDENTIAL MIB
/* In the base folder: always empty on the host. */
#define SOCKET_FOLDER ".sockets"

void bindings_add(struct bindings *bindings, struct binding binding)
{
    bindings->items = memory_grow(bindings->items, bindings->count, sizeof *bindings->items);
    bindings->items[bindings->count++] = binding;
}

void bindings_free(struct bindings *bindings)
{
    for (size_t i = 0; i < bindings->count; i++) {
        close_fd(&bindings->items[i].source);
        free_pointer(&bindings->items[i].target);
    }
    free_pointer(&bindings->items);
}

bool passage_is_needed(const struct namespaces *namespaces, const char *path)
{
    STRINGS_EACH (dir, &namespaces->dirs)
        if (path_within(path, dir) && !text_equal(path, dir))
            return true;
    return false;
}

int passage_open_without_links(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_PATH | O_CLOEXEC);
    char real[PATH_MAX] = "";

    if (fd < 0 || readlink(path_of_fd(fd).text, real, sizeof real - 1) < 0)
        return fail_errno("cannot open %s", path);
    return text_equal(real, path) ? TAKE_FD(fd) : fail("%s has a link in it", path);
}

bool passages_include(const struct bindings *passed, const char *path)
{
    for (size_t i = 0; i < passed->count; i++)
        if (path_within(path, passed->items[i].target))
            return true;
    return false;
}

struct search {
    const struct namespaces *namespaces;
    int64_t uid;
    struct bindings *passed;
};

static bool takes(const struct search *search, const char *path)
{
    return search->passed->count < MOST_PASSED && passage_is_needed(search->namespaces, path) &&
           !passages_include(search->passed, path);
}

static int add_required(struct bindings *passed, const char *path)
{
    if (passages_include(passed, path))
        return 0;

    int fd = passage_open_without_links(path);

    if (fd < 0)
        return -1;
    bindings_add(passed, (struct binding){fd, text_copy(path), .is_required = true});
    return 0;
}

static void add_matches(const struct search *search, const char *pattern)
{
    glob_t matches;

    if (glob(pattern, 0, NULL, &matches) != 0)
        return;
    for (size_t i = 0; i < matches.gl_pathc; i++) {
        const char *path = matches.gl_pathv[i];
        AUTO_CLOSE int fd = takes(search, path) ? passage_open_without_links(path) : -1;
        struct stat status;

        /* In a user namespace owners are hidden, and the user could reach the file anyway. */
        if (fd >= 0 && fstat(fd, &status) == 0 &&
            (getuid() != 0 || status.st_uid == 0 || status.st_uid == search->uid))
            bindings_add(search->passed, (struct binding){TAKE_FD(fd), text_copy(path)});
    }
    globfree(&matches);
}

static int add_as_user(const void *context)
{
    const struct search *search = context;

    STRINGS_EACH (path, &search->namespaces->required)
        if (add_required(search->passed, path) < 0) {
            error_prefix("--pass-through");
            return fail_blaming(BLAME_USER);
        }
    STRINGS_EACH (pattern, &search->namespaces->pass_through)
        add_matches(search, pattern);
    return 0;
}

/* The job is the caller, who has named these, so a link among them leads to nothing new. */
static void add_from_session(const struct search *search, const char *path, enum passage way)
{
    AUTO_FREE char *parent = path_parent(path);
    int flags = O_CLOEXEC | (way == PASSAGE_COPIED ? O_RDONLY | O_NONBLOCK | O_NOCTTY : O_PATH);
    AUTO_CLOSE int fd = takes(search, path) ? open(path, flags) : -1;
    struct stat folder;

    /* tmux and Kerberos refuse a folder that is more open than theirs. */
    if (fd >= 0 && stat(parent, &folder) == 0)
        bindings_add(search->passed, (struct binding){TAKE_FD(fd), text_copy(path), .way = way,
                                                      .parent_mode = folder.st_mode & 01777});
}

int passages_open(const struct cell *cell, struct bindings *passed)
{
    const struct namespaces *namespaces = &cell->namespaces;
    const struct search search = {namespaces, cell->user.uid, passed};

    if (namespaces->work_dir && add_required(passed, namespaces->work_dir) < 0)
        return -1;
    if ((namespaces->required.count || namespaces->pass_through.count) &&
        user_act_as(&cell->user, add_as_user, &search) < 0)
        return -1;
    STRINGS_EACH (path, &namespaces->sockets)
        add_from_session(&search, path, PASSAGE_LINKED);
    STRINGS_EACH (path, &namespaces->credentials)
        add_from_session(&search, path, PASSAGE_COPIED);
    return 0;
}

static int copy_in(const struct binding *binding)
{
    size_t length = 0;
    AUTO_FREE char *bytes =
        file_read_fd(binding->source, binding->target, LARGEST_CREDENTIAL, &length);
    AUTO_CLOSE int fd =
        bytes ? file_open_private(binding->target, O_WRONLY | O_CREAT | O_EXCL) : -1;

    return fd < 0 ? -1 : file_write_all(fd, bytes, length);
}

static int mount_on_file(int source, const char *target)
{
    if (mknod(target, S_IFREG | 0600, 0) < 0 && errno != EEXIST)
        return fail_errno("cannot make %s", target);
    return mount_bind(source, target);
}

/* The mounts that the links lead to. */
struct sockets {
    char *folder;
    unsigned count;
};

static int link_in(const struct cell *cell, const struct binding *binding, struct sockets *sockets)
{
    if (sockets->count == 0 && (folder_make_all(sockets->folder, 0711) < 0 ||
                                mount_tmpfs(cell->name, sockets->folder, 0711, MIB) < 0))
        return -1;

    AUTO_FREE char *path = text_format("%s/%u", sockets->folder, sockets->count++);

    if (mount_on_file(binding->source, path) < 0)
        return -1;
    return symlink(path, binding->target) < 0 ? fail_errno("cannot make %s", binding->target) : 0;
}

static int make_passage(const struct cell *cell, const struct binding *binding,
                        struct sockets *sockets)
{
    AUTO_FREE char *parent = path_parent(binding->target);
    struct stat source;

    if (fstat(binding->source, &source) < 0)
        return fail_errno("cannot look at %s", binding->target);
    if (folder_make_all(S_ISDIR(source.st_mode) ? binding->target : parent,
                        binding->parent_mode ? binding->parent_mode | S_IRWXU : 0755) < 0)
        return -1;
    if (binding->way == PASSAGE_COPIED)
        return copy_in(binding);
    if (binding->way == PASSAGE_LINKED)
        return link_in(cell, binding, sockets);
    if (!S_ISDIR(source.st_mode))
        return mount_on_file(binding->source, binding->target);
    return mount_bind(binding->source, binding->target);
}

/* A match may be deleted at any moment, and that is no reason to refuse the cell. */
int passages_make(const struct cell *cell, const struct bindings *passed)
{
    AUTO_FREE char *folder = path_join(cell->scratch.base, SOCKET_FOLDER);
    struct sockets sockets = {folder};

    for (size_t i = 0; i < passed->count; i++) {
        if (make_passage(cell, &passed->items[i], &sockets) == 0)
            continue;
        if (passed->items[i].is_required)
            return -1;
        log_trace("cell %s: %s", cell->id, error_text());
        remove(passed->items[i].target);
    }
    return 0;
}

static bool holds_only(const char *folder, const struct strings *paths)
{
    AUTO_STRINGS struct strings names = {0};

    if (folder_list(folder, false, &names) < 0)
        return false;
    STRINGS_EACH (name, &names) {
        AUTO_FREE char *path = path_join(folder, name);

        if (!strings_contain(paths, path))
            return false;
    }
    return true;
}

/* With the folders that were made for it, unless the job has used those. */
static void add_with_folders(struct strings *paths, const char *top, const char *path)
{
    AUTO_FREE char *next = text_copy(path);

    while (path_within(next, top) && !text_equal(next, top)) {
        strings_add(paths, text_copy(next));
        text_replace(&next, path_parent(next));
        if (!holds_only(next, paths))
            return;
    }
}

struct strings passages_of_session(const struct cell *cell, const char *folder)
{
    AUTO_FREE char *top = path_tidy(folder);
    AUTO_STRINGS struct strings paths = {0};
    struct strings from_top = {0};
    struct stat status;

    STRINGS_EACH (path, &cell->namespaces.credentials)
        add_with_folders(&paths, top, path);
    STRINGS_EACH (path, &cell->namespaces.sockets)
        if (lstat(path, &status) == 0 && S_ISLNK(status.st_mode))
            add_with_folders(&paths, top, path);
    STRINGS_EACH (path, &paths)
        strings_add(&from_top, text_copy(path_within(path, top)));
    return from_top;
}
