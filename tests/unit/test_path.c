/* Paths as text. */
#include "base/path.h"

#include "support.h"

static void expect(char *owned, const char *expected)
{
    assert_string_equal(owned, expected);
    free(owned);
}

static char *random_path(void)
{
    const char *const pieces[] = {"/", "/", "/", ".", "..", "a", "b", " \n"};

    return random_joined(pieces, LENGTH(pieces), 10);
}

TEST(joining_puts_one_slash_between)
{
    expect(path_join("/a", "b"), "/a/b");
    expect(path_join("/a", "//b/c"), "/a/b/c");
    expect(path_join("/", "b"), "/b");
    expect(path_join("/a", ""), "/a");
    expect(path_join("/", "/"), "/");
}

TEST(a_path_divides_into_parent_and_name)
{
    expect(path_parent("/a/b"), "/a");
    expect(path_parent("/a"), "/");
    expect(path_parent("/"), "/");
    expect(path_parent("a"), ".");
    assert_string_equal(path_name("/a/b"), "b");
    assert_string_equal(path_name("a"), "a");
}

TEST(tidying_drops_spare_slashes_and_dots)
{
    expect(path_tidy("//a/./b//"), "/a/b");
    expect(path_tidy("/./"), "/");
    expect(path_tidy("./a/.b/..."), "a/.b/...");
    expect(path_tidy("./"), ".");
}

TEST(tidying_keeps_dot_dot_since_a_link_may_precede_it)
{
    expect(path_tidy("/a/../b"), "/a/../b");
}

TEST(within_compares_whole_names)
{
    assert_string_equal(path_within("/tmp", "/tmp"), "");
    assert_string_equal(path_within("/tmp/a/b", "/tmp"), "a/b");
    assert_string_equal(path_within("/tmp", "/"), "tmp");
    assert_string_equal(path_within("/", "/"), "");
    assert_null(path_within("/tmp2", "/tmp"));
    assert_null(path_within("/tmp", "/tmp/a"));
    assert_null(path_within("/var/tmp", "/tmp"));
}

TEST(only_dot_and_dot_dot_are_dots)
{
    const char *const others[] = {"", "...", ".a", "..a", "a.", ". "};

    assert_true(path_is_dot("."));
    assert_true(path_is_dot(".."));
    for (size_t i = 0; i < LENGTH(others); i++)
        check(!path_is_dot(others[i]), "'%s'", others[i]);
}

TEST(any_path_is_tidy_after_one_tidying)
{
    for (int round = 0; round < 5000; round++) {
        AUTO_FREE char *path = random_path();
        AUTO_FREE char *tidy = path_tidy(path);

        check((*tidy == '/') == (*path == '/'), "'%s' gave '%s'", path, tidy);
        check(!strstr(tidy, "//") && !strstr(tidy, "/./"), "'%s' gave '%s'", path, tidy);
        check(*path_name(tidy) || text_equal(tidy, "/"), "'%s' gave '%s'", path, tidy);
        expect(path_tidy(tidy), tidy);
    }
}

TEST(parent_name_join_and_within_agree)
{
    for (int round = 0; round < 5000; round++) {
        AUTO_FREE char *relative = random_path();
        AUTO_FREE char *absolute = text_format("/%s", relative);
        AUTO_FREE char *path = path_tidy(absolute);
        AUTO_FREE char *parent = path_parent(path);

        expect(path_join(parent, path_name(path)), path);
        check(text_equal(path_within(path, parent), path_name(path)), "'%s'", path);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(joining_puts_one_slash_between),
        CASE(a_path_divides_into_parent_and_name),
        CASE(tidying_drops_spare_slashes_and_dots),
        CASE(tidying_keeps_dot_dot_since_a_link_may_precede_it),
        CASE(within_compares_whole_names),
        CASE(only_dot_and_dot_dot_are_dots),
        CASE(any_path_is_tidy_after_one_tidying),
        CASE(parent_name_join_and_within_agree),
    };

    return RUN(tests);
}
