/* The Include lines of ssh's settings. */
#include "config/ssh_includes.h"

#include "support.h"

static void expect(const char *text, const char *expected)
{
    AUTO_STRINGS struct strings patterns = ssh_includes_parse(text);
    AUTO_FREE char *found = strings_join(&patterns, "|");

    check(text_equal(found, expected), "'%s' gave '%s', not '%s'", text, found, expected);
}

TEST(only_include_lines_count)
{
    expect("Host a\n  Include b/*.conf c\nIncluded d\n# Include e\nUser include f", "b/*.conf|c");
    expect("Include\nInclude \"\"\nInclude # a", "");
}

TEST(a_line_may_be_written_as_ssh_allows)
{
    expect("INCLUDE=a\r\n\r\n\tinclude = b # c\r\n", "a|b");
    expect("Include \"a b\" 'c \"d' e\\ f g#h", "a b|c \"d|e f|g#h");
}

TEST(quoted_patterns_come_back_as_they_were)
{
    const char *const pieces[] = {"a", "/", "*", " ", "\t", "#", "=", "\"", "'", "\\", "\xff"};

    for (int round = 0; round < 5000; round++) {
        AUTO_STRINGS struct strings patterns = {0};
        AUTO_FREE char *line = text_copy("Include");

        for (size_t left = 1 + random_below(3); left > 0; left--) {
            AUTO_FREE char *rest = random_joined(pieces, LENGTH(pieces), 6);

            strings_add(&patterns, text_format("x%s", rest));
            text_replace(&line, text_format("%s \"x", line));
            for (const char *each = rest; *each; each++)
                text_replace(&line,
                             text_format("%s%s%c", line, strchr("\"\\", *each) ? "\\" : "", *each));
            text_replace(&line, text_format("%s\"", line));
        }

        AUTO_FREE char *expected = strings_join(&patterns, "|");

        expect(line, expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(only_include_lines_count),
        CASE(a_line_may_be_written_as_ssh_allows),
        CASE(quoted_patterns_come_back_as_they_were),
    };

    return RUN(tests);
}
