/* The tree deleter, on what only root can make: mounts and immutable files.
 *
 * Each test works on a tmpfs in a mount namespace of its own, so that nothing undeletable can
 * outlive it. Every deletion also checks the witness. */
#include "forest.h"

#include "base/file.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include <linux/fs.h> /* after sys/mount.h, with which it clashes otherwise */

static const char *obstacle;

static int enter(void **state)
{
    obstacle = geteuid() != 0 ? "not root" : NULL;
    if (!obstacle && unshare(CLONE_NEWNS) < 0)
        obstacle = "root may not make a mount namespace here";
    folder_enter(state);
    if (obstacle)
        return 0;

    AUTO_FREE char *folder = folder_path("");

    must(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
    must(mount("test", folder, "tmpfs", 0, "size=16m,mode=700"));
    must(chdir(folder));
    forest_plant();
    return 0;
}

static int leave(void **state)
{
    AUTO_FREE char *folder = folder_path("");

    if (!obstacle)
        must(umount2(folder, MNT_DETACH));
    return forest_leave(state);
}

#define ROOT_CASE(name) cmocka_unit_test_setup_teardown(name, enter, leave)

static void need_root(void)
{
    if (obstacle)
        skip_because(obstacle);
}

static void bind_mount(const char *source, const char *target)
{
    must(mount(source, target, NULL, MS_BIND, NULL));
}

static void assert_mount_stops_deletion(const char *name)
{
    assert_int_equal(forest_delete("tree", NULL), -1);
    assert_int_equal(error_code(), EBUSY);
    assert_error_has(name);
}

/* The witness is on the tree's file system, so st_dev does not give this mount away. */
TEST(a_bind_mount_is_named_and_left_while_the_rest_goes)
{
    AUTO_STRINGS struct strings left = {0};

    need_root();
    grow_files("tree", 20);
    must(folder_make_all("tree/a/mounted", 0755));
    must(mkdir("tree/b", 0755));
    grow_at_random("tree/b");
    bind_mount("witness", "tree/a/mounted");
    assert_mount_stops_deletion("tree/a/mounted");
    must(folder_list("tree", false, &left));
    assert_int_equal(left.count, 1);

    must(umount("tree/a/mounted"));
    assert_tree_goes();
}

TEST(a_mounted_file_is_left)
{
    need_root();
    put_file("tree/mounted", "");
    bind_mount("witness/0", "tree/mounted");
    assert_mount_stops_deletion("tree/mounted");
}

TEST(a_mount_on_the_path_itself_is_not_entered)
{
    need_root();
    bind_mount("witness", "tree");
    assert_mount_stops_deletion("tree");
}

TEST(another_file_system_is_not_entered)
{
    need_root();
    must(mkdir("tree/mounted", 0755));
    must(mount("test", "tree/mounted", "tmpfs", 0, "size=1m"));
    put_file("tree/mounted/file", "");
    assert_mount_stops_deletion("tree/mounted");
    assert_true(exists("tree/mounted/file"));
}

TEST(a_mount_is_not_entered_at_any_depth)
{
    need_root();

    AUTO_FREE char *bottom = text_copy("tree");

    for (size_t depth = 1; depth <= 80; depth++) {
        AUTO_FREE char *aside = text_format("aside%zu", depth);

        text_replace(&bottom, text_format("%s/d", bottom));
        grow_chain("tree", depth, 0755);
        bind_mount("witness", bottom);
        assert_mount_stops_deletion("tree/");
        must(rename("tree", aside));
        must(mkdir("tree", 0755));
    }
}

static int flags_of(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    int flags = 0;

    must(ioctl(fd, FS_IOC_GETFLAGS, &flags));
    return flags;
}

static int set_flags(const char *path, int flags)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

    return ioctl(fd, FS_IOC_SETFLAGS, &flags);
}

static void need_flags(void)
{
    need_root();
    if (set_flags("tree", FS_IMMUTABLE_FL) < 0)
        skip_because("cannot set the immutable flag on tmpfs (Linux has it from 6.0)");
    must(set_flags("tree", 0));
}

TEST(immutable_and_append_only_entries_go_at_any_depth)
{
    const int flags[] = {0, FS_IMMUTABLE_FL, FS_APPEND_FL};

    need_flags();

    AUTO_FREE char *folder = text_copy("tree");

    grow_chain("tree", 100, 0755);
    for (int level = 0; level < 100; level++) {
        grow_files(folder, 1);

        AUTO_FREE char *file = text_format("%s/0", folder);

        must(set_flags(file, RANDOM_ITEM(flags)));
        must(set_flags(folder, RANDOM_ITEM(flags)));
        text_replace(&folder, text_format("%s/d", folder));
    }
    assert_tree_goes();
}

TEST(an_immutable_file_with_a_name_outside_keeps_its_flag)
{
    need_flags();
    must(link("witness/0", "tree/shared"));
    must(set_flags("witness/0", FS_IMMUTABLE_FL));
    assert_int_equal(forest_delete("tree", NULL), -1);
    assert_error_has("tree/shared");
    assert_true(flags_of("witness/0") & FS_IMMUTABLE_FL);
}

TEST(flags_are_not_lifted_through_a_link_or_a_mount)
{
    const char *const folders[] = {"tree/a", "tree/b", "tree/c"};

    need_flags();
    for (size_t i = 0; i < LENGTH(folders); i++)
        must(mkdir(folders[i], 0755));
    must(symlink("../../witness/0", "tree/a/link"));
    must(symlink("../../witness/d", "tree/b/link"));
    put_file("tree/c/mounted", "");
    bind_mount("witness/0", "tree/c/mounted");
    for (size_t i = 0; i < LENGTH(folders); i++)
        must(set_flags(folders[i], FS_IMMUTABLE_FL));
    must(set_flags("witness/0", FS_IMMUTABLE_FL));
    must(set_flags("witness/d", FS_IMMUTABLE_FL));

    assert_int_equal(forest_delete("tree", NULL), -1);
    assert_false(exists("tree/a") || exists("tree/b"));
    assert_true(flags_of("witness/0") & flags_of("witness/d") & FS_IMMUTABLE_FL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ROOT_CASE(a_bind_mount_is_named_and_left_while_the_rest_goes),
        ROOT_CASE(a_mounted_file_is_left),
        ROOT_CASE(a_mount_on_the_path_itself_is_not_entered),
        ROOT_CASE(another_file_system_is_not_entered),
        ROOT_CASE(a_mount_is_not_entered_at_any_depth),
        ROOT_CASE(immutable_and_append_only_entries_go_at_any_depth),
        ROOT_CASE(an_immutable_file_with_a_name_outside_keeps_its_flag),
        ROOT_CASE(flags_are_not_lifted_through_a_link_or_a_mount),
    };

    return RUN(tests);
}
