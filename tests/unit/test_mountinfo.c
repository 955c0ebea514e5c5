/* The lines of /proc/PID/mountinfo. */
#include "linux/mountinfo.h"

#include "base/file.h"
#include "support.h"

#include <stdio.h>

/* `expected` has "root|point|type|source|options;" for each entry. */
static void expect(const char *text, const char *expected)
{
    AUTO_FREE char *copy = text_copy(text);
    AUTO_FREE char *found = text_copy("");
    struct mount_entry entry;

    for (char *cursor = copy; mountinfo_next(&cursor, &entry);)
        text_replace(&found, text_format("%s%s|%s|%s|%s|%s;", found, entry.root, entry.point,
                                         entry.type, entry.source, entry.options));
    check(text_equal(found, expected), "'%s' gave '%s'", text, found);
}

TEST(any_number_of_optional_fields_is_passed_over)
{
    expect("21 1 8:1 / / rw - ext4 /dev/sda1 rw,discard\n"
           "22 21 0:9 /job /cg ro shared:4 master:2 unbindable - cgroup none rw,cpu\n",
           "/|/|ext4|/dev/sda1|rw,discard;/job|/cg|cgroup|none|rw,cpu;");
}

TEST(a_source_may_be_empty_or_a_dash)
{
    expect("1 1 0:1 / /a rw - tmpfs  rw\n", "/|/a|tmpfs||rw;");
    expect("1 1 0:1 / /a rw - tmpfs - rw\n", "/|/a|tmpfs|-|rw;");
}

TEST(escapes_are_undone_once)
{
    expect("1 1 0:1 /a\\040b /c\\134040 rw - tmpfs d\\011\\012 rw", "/a b|/c\\040|tmpfs|d\t\n|rw;");
}

TEST(a_backslash_without_three_octal_digits_is_kept)
{
    expect("1 1 0:1 /a\\ /b\\04 rw - tmpfs \\089 rw", "/a\\|/b\\04|tmpfs|\\089|rw;");
}

TEST(incomplete_lines_are_skipped)
{
    expect("", "");
    expect("\n1 1\n1 1 0:1 / /a rw tmpfs x rw\n1 1 0:1 / /b rw - tmpfs x\n"
           "1 1 0:1 / /c rw - tmpfs x rw\n1 1 0:1 /",
           "/|/c|tmpfs|x|rw;");
}

static char *escape_like_the_kernel(const char *text)
{
    char *escaped = memory_zeroed(4 * strlen(text) + 1);

    for (char *end = escaped; *text; text++)
        end += sprintf(end, strchr(" \t\n\\", *text) ? "\\%03o" : "%c", *text);
    return escaped;
}

TEST(any_name_reads_back)
{
    for (int round = 0; round < 5000; round++) {
        AUTO_FREE char *name = random_text(30);
        AUTO_FREE char *escaped = escape_like_the_kernel(name);
        AUTO_FREE char *line =
            text_format("1 1 0:1 /%s /m%s rw - tmpfs %s rw\n", escaped, escaped, escaped);
        AUTO_FREE char *expected = text_format("/%s|/m%s|tmpfs|%s|rw;", name, name, name);

        expect(line, expected);
    }
}

TEST(any_text_gives_only_complete_entries)
{
    const char *const pieces[] = {" ", " ", " a ", " - ", " - ", "\\", "\\777", "\\04", "/", "\n"};

    for (int round = 0; round < 10000; round++) {
        AUTO_FREE char *text = random_joined(pieces, LENGTH(pieces), 30);
        struct mount_entry entry;

        for (char *cursor = text; mountinfo_next(&cursor, &entry);)
            check(entry.root && entry.point && entry.type && entry.source && entry.options,
                  "round %d", round);
    }
}

TEST(every_line_of_the_running_kernel_is_an_entry)
{
    AUTO_FREE char *text = file_read("/proc/self/mountinfo");

    assert_non_null(text);

    AUTO_STRINGS struct strings lines = strings_split(text, "\n");
    struct mount_entry entry;
    size_t count = 0;
    bool has_proc = false;

    for (char *cursor = text; mountinfo_next(&cursor, &entry); count++)
        has_proc |= text_equal(entry.point, "/proc") && text_equal(entry.type, "proc");
    assert_int_equal(count, lines.count);
    assert_true(has_proc);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(any_number_of_optional_fields_is_passed_over),
        CASE(a_source_may_be_empty_or_a_dash),
        CASE(escapes_are_undone_once),
        CASE(a_backslash_without_three_octal_digits_is_kept),
        CASE(incomplete_lines_are_skipped),
        CASE(any_name_reads_back),
        CASE(any_text_gives_only_complete_entries),
        CASE(every_line_of_the_running_kernel_is_an_entry),
    };

    return RUN(tests);
}
