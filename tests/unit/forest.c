#include "forest.h"

#include "base/file.h"
#include "linux/tree.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

static char *witness_path;
static char *remembered;
static struct strings descriptions;

/* Without the link count and ctime, which change when a hard link in the tree goes. */
static int describe(const char *path, const struct stat *status, int kind __attribute__((unused)),
                    struct FTW *place __attribute__((unused)))
{
    AUTO_FREE char *content = S_ISREG(status->st_mode) ? file_read(path) : NULL;

    strings_add(&descriptions,
                text_format("%s inode %ju mode %o owner %u:%u time %jd.%09ld '%s'", path,
                            (uintmax_t)status->st_ino, status->st_mode, status->st_uid,
                            status->st_gid, (intmax_t)status->st_mtim.tv_sec,
                            status->st_mtim.tv_nsec, content ? content : ""));
    return 0;
}

static char *describe_witness(void)
{
    must(nftw("witness", describe, 8, FTW_PHYS));

    AUTO_STRINGS struct strings lines = TAKE_AND_LEAVE(descriptions, (struct strings){0});

    strings_sort(&lines);
    return strings_join(&lines, "\n");
}

static void assert_witness_unchanged(void)
{
    AUTO_FREE char *now = describe_witness();

    assert_string_equal(now, remembered);
}

void forest_plant(void)
{
    witness_path = folder_path("witness");
    must(mkdir("tree", 0755));
    must(mkdir("witness", 0755));
    /* The tree's own names, for a deleter that lists one folder and unlinks in another. */
    must(mkdir("witness/d", 0755));
    put_file("witness/0", "first");
    put_file("witness/d/0", "second");
    put_file("witness/read-only", "third");
    must(chmod("witness/read-only", 0444));
    remembered = describe_witness();
}

int forest_leave(void **state)
{
    free_pointer(&witness_path);
    free_pointer(&remembered);
    return folder_leave(state);
}

static int open_folder(int parent, const char *name)
{
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    must(fd);
    return fd;
}

size_t grow_files(const char *path, size_t count)
{
    AUTO_CLOSE int folder = open_folder(AT_FDCWD, path);

    /* Most are hard links, which are much quicker to make. */
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *name = text_format("%zu", i);

        must(i == 0 ? mknodat(folder, name, S_IFREG | 0644, 0)
                    : linkat(folder, "0", folder, name, 0));
    }
    return count;
}

static char *random_name(int folder)
{
    const char *const odd[] = {"...", "..a", ".a", "-rf", " ", "\n", "*", "d", "0", "witness"};

    for (;;) {
        AUTO_FREE char *name = random_one_in(3) ? text_copy(RANDOM_ITEM(odd)) : random_text(12);
        struct stat status;

        if (random_one_in(10))
            text_replace(&name, text_format("%*s", NAME_MAX, name));
        if (*name && !strchr(name, '/') && fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
            return TAKE(name);
    }
}

static mode_t random_mode(void)
{
    const mode_t modes[] = {0, 0, 0100, 0200, 0300, 0400, 0500, 0600, 0755, 01777};

    return RANDOM_ITEM(modes);
}

static void add_leaf(int folder, const char *name)
{
    const char *const in_witness[] = {"", "/d", "/0", "/read-only", "/absent"};
    const mode_t kinds[] = {S_IFREG, S_IFIFO, S_IFSOCK};
    AUTO_FREE char *target = text_format("%s%s", witness_path, RANDOM_ITEM(in_witness));
    mode_t kind = RANDOM_ITEM(kinds);

    switch (random_below(6)) {
    case 0:
    case 1:
        must(symlinkat(target, folder, name));
        break;
    case 2:
        must(symlinkat(random_one_in(2) ? name : ".", folder, name));
        break;
    case 3:
        must(linkat(AT_FDCWD, "witness/read-only", folder, name, 0));
        break;
    default:
        must(mknodat(folder, name, kind | random_mode(), 0));
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by `entries` */
static void fill(int parent, const char *path, size_t entries)
{
    AUTO_CLOSE int folder = open_folder(parent, path);

    while (entries-- > 0) {
        AUTO_FREE char *name = random_name(folder);

        if (random_one_in(2)) {
            add_leaf(folder, name);
            continue;
        }

        /* Often all that is left, so that some trees are deep. */
        size_t inside = random_one_in(2) ? entries : random_below(entries / 4 + 1);

        must(mkdirat(folder, name, 0700));
        fill(folder, name, inside);
        entries -= inside;
    }
    must(fchmod(folder, random_mode()));
}

size_t grow_at_random(const char *path)
{
    size_t entries = random_below(150);

    fill(AT_FDCWD, path, entries);
    return entries;
}

size_t grow_chain(const char *path, size_t depth, unsigned mode)
{
    AUTO_CLOSE int folder = open_folder(AT_FDCWD, path);

    for (size_t level = 0; level < depth; level++) {
        AUTO_CLOSE int parent = TAKE_FD(folder);

        must(symlinkat(witness_path, parent, "link"));
        must(mkdirat(parent, "d", 0700));
        folder = open_folder(parent, "d");
        must(fchmod(parent, mode));
    }
    return 2 * depth;
}

static size_t count_descriptors(void)
{
    AUTO_STRINGS struct strings names = {0};

    must(folder_list("/proc/self/fd", false, &names));
    return names.count;
}

int forest_delete(const char *name, uint64_t *removed)
{
    AUTO_FREE char *path = folder_path(name);
    size_t descriptors = count_descriptors();
    progress_count progress = 0;
    int result = tree_delete(path, &progress);

    assert_witness_unchanged();
    assert_int_equal(count_descriptors(), descriptors);
    if (removed)
        *removed = progress;
    return result;
}

uint64_t assert_tree_goes(void)
{
    uint64_t removed = 0;

    check(forest_delete("tree", &removed) == 0, "%s", error_text());
    assert_false(exists("tree"));
    return removed - 1;
}

bool exists(const char *path)
{
    struct stat status;

    return lstat(path, &status) == 0;
}
