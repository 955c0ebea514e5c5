/* The tree deleter, on what any user can make. Every deletion also checks the witness. */
#include "forest.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_DESCRIPTORS = 128,
    RACED_FOLDERS = 40
};

static pid_t meddler;

/* Modes are no obstacle to root. Without its capabilities it is an owner like any other. */
static void use_capabilities(bool wanted)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};

    must(syscall(SYS_capget, &header, sets));
    for (size_t i = 0; i < LENGTH(sets); i++)
        sets[i].effective = wanted ? sets[i].permitted : 0;
    must(syscall(SYS_capset, &header, sets));
}

static void limit_descriptors(void)
{
    struct rlimit limit;

    must(getrlimit(RLIMIT_NOFILE, &limit));
    limit.rlim_cur = MOST_DESCRIPTORS;
    must(setrlimit(RLIMIT_NOFILE, &limit));
}

/* Runs `meddle` in a child, from the moment of the first deletion in `watched`. */
static void meddler_start(const char *watched, void (*meddle)(void))
{
    AUTO_CLOSE int events = inotify_init1(IN_CLOEXEC);

    must(events);
    must(inotify_add_watch(events, watched, IN_DELETE));
    must(meddler = fork());
    if (meddler == 0) {
        char event[4096];

        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (read(events, event, sizeof event) > 0)
            meddle();
        _exit(0);
    }
}

static void meddler_stop(void)
{
    if (meddler > 0) {
        kill(meddler, SIGKILL);
        waitpid(meddler, NULL, 0);
    }
    meddler = 0;
}

static int enter(void **state)
{
    folder_enter(state);
    forest_plant();
    return 0;
}

static int enter_in_memory(void **state)
{
    folder_enter_in_memory(state);
    forest_plant();
    return 0;
}

static int leave(void **state)
{
    meddler_stop();
    use_capabilities(true);
    return forest_leave(state);
}

#define TREE_CASE(name) cmocka_unit_test_setup_teardown(name, enter, leave)
#define LARGE_TREE_CASE(name) cmocka_unit_test_setup_teardown(name, enter_in_memory, leave)

TEST(a_path_that_does_not_exist_is_a_success)
{
    uint64_t removed = 1;

    assert_int_equal(forest_delete("absent/too", NULL), 0);
    assert_int_equal(forest_delete("absent", &removed), 0);
    assert_int_equal(removed, 0);
}

TEST(a_path_that_is_no_folder_is_unlinked)
{
    must(rmdir("tree"));
    must(symlink("witness", "tree"));
    assert_tree_goes();
    must(link("witness/0", "tree"));
    assert_tree_goes();
    must(mkfifo("tree", 0));
    assert_tree_goes();
}

TEST(a_final_slash_does_not_fake_a_success)
{
    grow_files("tree", 3);
    assert_true(forest_delete("tree/", NULL) < 0 || !exists("tree"));
}

static void delete_random_trees(void)
{
    for (int round = 0; round < 15; round++) {
        size_t entries = grow_at_random("tree");

        assert_int_equal(assert_tree_goes(), entries);
        must(mkdir("tree", 0755));
    }
}

TEST(any_tree_goes_and_each_entry_is_counted)
{
    delete_random_trees();
}

TEST(an_owner_without_privilege_deletes_any_tree)
{
    use_capabilities(false);
    delete_random_trees();
}

TEST(thousands_of_levels_need_few_descriptors)
{
    size_t entries = grow_chain("tree", 3000, 0755);

    assert_int_equal(assert_tree_goes(), entries);
}

TEST(a_deep_tree_of_mode_000_goes_without_privilege)
{
    use_capabilities(false);

    size_t entries = grow_chain("tree", 300, 0);

    assert_int_equal(assert_tree_goes(), entries);
}

TEST(a_wide_folder_goes)
{
    size_t entries = grow_files("tree", 5000);

    for (int i = 0; i < 2 * MOST_DESCRIPTORS; i++) {
        AUTO_FREE char *path = text_format("tree/folder%d", i);

        must(mkdir(path, 0755));
        entries += 1 + grow_files(path, 1);
    }
    assert_int_equal(assert_tree_goes(), entries);
}

TEST(the_parent_is_not_unlocked_but_the_rest_goes)
{
    struct stat parent;

    use_capabilities(false);
    grow_chain("tree", 3, 0755);
    must(chmod("tree", 0555));
    assert_int_equal(forest_delete("tree/d", NULL), -1);
    assert_error_has("tree/d");
    assert_int_equal(error_code(), EACCES);
    assert_false(exists("tree/d/d"));
    must(stat("tree", &parent));
    assert_int_equal(parent.st_mode & 07777, 0555);
}

static void swap_folders_and_links(void)
{
    for (int turn = 0;; turn = (turn + 1) % RACED_FOLDERS) {
        AUTO_FREE char *folder = text_format("tree/folder%d", turn);
        AUTO_FREE char *link = text_format("tree/link%d", turn);

        syscall(SYS_renameat2, AT_FDCWD, folder, AT_FDCWD, link, RENAME_EXCHANGE);
    }
}

TEST(a_folder_swapped_for_a_link_is_not_followed)
{
    for (int round = 0; round < 10; round++) {
        for (int i = 0; i < RACED_FOLDERS; i++) {
            AUTO_FREE char *folder = text_format("tree/folder%d", i);
            AUTO_FREE char *link = text_format("tree/link%d", i);

            must(mkdir(folder, 0755));
            grow_files(folder, 8);
            must(symlink("../witness", link));
        }
        meddler_start("tree", swap_folders_and_links);

        /* It may give up on a tree that keeps changing, but must then say so. */
        bool succeeded = forest_delete("tree", NULL) == 0;

        meddler_stop();
        assert_int_equal(exists("tree"), !succeeded);
        assert_tree_goes();
        must(mkdir("tree", 0755));
    }
}

static void move_folder_out(void)
{
    rename("tree/d/d", "moved");
}

/* From its new place, ".." is the folder that holds the witness. */
TEST(a_folder_moved_out_does_not_lead_the_deleter_after_it)
{
    for (int round = 0; round < 4; round++) {
        grow_chain("tree", 2, 0755);
        must(mkdir("tree/d/witness", 0755));
        grow_files("tree/d/d", 1000);
        meddler_start("tree/d/d", move_folder_out);
        assert_tree_goes();
        meddler_stop();
        assert_int_equal(forest_delete("moved", NULL), 0);
        must(mkdir("tree", 0755));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TREE_CASE(a_path_that_does_not_exist_is_a_success),
        TREE_CASE(a_path_that_is_no_folder_is_unlinked),
        TREE_CASE(a_final_slash_does_not_fake_a_success),
        TREE_CASE(any_tree_goes_and_each_entry_is_counted),
        LARGE_TREE_CASE(an_owner_without_privilege_deletes_any_tree),
        LARGE_TREE_CASE(thousands_of_levels_need_few_descriptors),
        LARGE_TREE_CASE(a_deep_tree_of_mode_000_goes_without_privilege),
        TREE_CASE(a_wide_folder_goes),
        TREE_CASE(the_parent_is_not_unlocked_but_the_rest_goes),
        TREE_CASE(a_folder_swapped_for_a_link_is_not_followed),
        TREE_CASE(a_folder_moved_out_does_not_lead_the_deleter_after_it),
    };

    limit_descriptors();
    return RUN(tests);
}
