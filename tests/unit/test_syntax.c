/* The grammar of configuration files. */
#include "config/syntax.h"

#include "support.h"

#include <sys/stat.h>

/* Writes a line down as "<key><value>...;", and refuses the key Bad. */
static int transcribe(const struct strings *words, void *context)
{
    char **transcript = context;
    AUTO_FREE char *joined = strings_join(words, "><");

    check(words->count > 0 && words->count % 2 == 0 && *words->items[0], "<%s>", joined);
    if (text_equal(words->items[0], "Bad"))
        return fail_with(ENOENT, "refused by the handler");
    text_replace(transcript, text_format("%s<%s>;", *transcript, joined));
    return 0;
}

/* NULL if the file is refused. */
static char *transcript_of(const char *path)
{
    AUTO_FREE char *transcript = text_copy("");

    return syntax_read(path, transcribe, &transcript) < 0 ? NULL : TAKE(transcript);
}

static void expect(const char *text, const char *expected)
{
    put_file("main.conf", text);

    AUTO_FREE char *transcript = transcript_of("main.conf");

    check(transcript, "'%.200s': %s", text, error_text());
    check(text_equal(transcript, expected), "'%.300s' gave %s", text, transcript);
}

static void expect_refusal(const char *text, const char *message)
{
    put_file("main.conf", text);

    AUTO_FREE char *transcript = transcript_of("main.conf");

    check(!transcript, "'%.200s' gave %s", text, transcript);
    assert_error_has(message);
    assert_int_not_equal(error_code(), ENOENT);
}

static char *repeated(const char *text, size_t count)
{
    char *result = memory_zeroed(strlen(text) * count + 1);

    for (char *end = result; count > 0; count--)
        end = stpcpy(end, text);
    return result;
}

TEST(a_line_holds_any_number_of_pairs)
{
    expect("", "");
    expect("\n \t\n", "");
    expect("NodeName=n[1-2],m BasePath=/a\nB=2", "<NodeName><n[1-2],m><BasePath></a>;<B><2>;");
}

TEST(blanks_may_surround_the_equals_sign)
{
    expect("  A = 1\tB\t=2 \n", "<A><1><B><2>;");
}

TEST(a_value_may_be_empty_or_hold_an_equals_sign)
{
    expect("A=\nB=\"\"\nC=x=y\n", "<A><>;<B><>;<C><x=y>;");
}

TEST(files_from_other_systems_read_the_same)
{
    expect("A=1\r\nB=2\\\r\n3\r\n", "<A><1>;<B><23>;");
    expect("A=1\rB=2\r", "<A><1>;<B><2>;");
    expect("\ufeffA=1\n", "<A><1>;");
}

TEST(an_unescaped_hash_starts_a_comment)
{
    expect("# A=1\nB=2 # C=3\nD=4#5\n", "<B><2>;<D><4>;");
    expect("A=x\\#y\n", "<A><x#y>;");
    expect("A=x\\\\#y\n", "<A><x\\>;");
}

TEST(quotes_keep_blanks)
{
    expect("A=\" x  y=z \" B=2\n", "<A>< x  y=z ><B><2>;");
}

TEST(a_trailing_backslash_continues_the_line)
{
    expect("A=1 \\\n  B=2\nC=3\n", "<A><1><B><2>;<C><3>;");
    expect("A=1\\  \n2\n", "<A><12>;");
    expect("A=1 \\ # why\nB=2\n", "<A><1><B><2>;");
    expect("A=1\\", "<A><1>;");
}

TEST(a_backslash_that_is_escaped_or_in_a_comment_continues_nothing)
{
    expect("A=1\\\\\nB=2\n", "<A><1\\>;<B><2>;");
    expect("A=1 # \\\nB=2\n", "<A><1>;<B><2>;");
}

TEST(a_malformed_line_is_refused_with_the_reason)
{
    expect_refusal("word\n", "expected Key=Value, found 'word'");
    expect_refusal("=1\n", "expected Key=Value");
    expect_refusal("A=x y\n", "found 'y'");
    expect_refusal("A=\"x\nB=y\"\n", "a quote is not closed");
    expect_refusal("A=\"x\"y\n", "text follows a closing quote");
}

TEST(an_error_names_the_line_on_which_its_statement_starts)
{
    expect_refusal("# one\r\n\r\nA=3 \\\r\nB=4\r\nBad=5 \\\r\nC=6\r\n",
                   "main.conf:5: refused by the handler");
}

TEST(include_reads_in_place_and_relative_to_the_including_file)
{
    must(mkdir("sub", 0755));
    put_file("sub/outer.conf", "B=2\ninclude inner.conf\n");
    put_file("sub/inner.conf", "C=3");
    put_file("inner.conf", "Bad=1");
    expect("A=1\nInclude sub/outer.conf # why\nD=4\n", "<A><1>;<B><2>;<C><3>;<D><4>;");
}

TEST(include_takes_one_name_which_may_be_absolute_or_quoted)
{
    AUTO_FREE char *path = folder_path("a b.conf");
    AUTO_FREE char *text = text_format("INCLUDE \"%s\"\n", path);

    put_file(path, "A=1\n");
    expect(text, "<A><1>;");
    expect_refusal("Include\n", "one file name");
    expect_refusal("Include a b.conf\n", "one file name");
}

TEST(a_key_may_start_with_include)
{
    expect("Includes=1\n", "<Includes><1>;");
}

TEST(an_error_in_an_included_file_names_that_file_alone)
{
    put_file("other.conf", "A=1\nBad=2\n");
    expect_refusal("Include other.conf\n", "other.conf:2: ");
    assert_null(strstr(error_text(), "main.conf"));
}

TEST(only_the_main_file_counts_as_missing)
{
    assert_null(transcript_of("absent.conf"));
    assert_int_equal(error_code(), ENOENT);
    expect_refusal("Include absent.conf\n", "main.conf:1: cannot open");
}

TEST(a_file_that_includes_itself_is_refused)
{
    expect_refusal("Include main.conf\n", "does a file include itself?");
}

TEST(the_number_of_included_files_is_limited)
{
    AUTO_FREE char *most = repeated("Include empty.conf\n", 256);
    AUTO_FREE char *more = repeated("Include empty.conf\n", 257);

    put_file("empty.conf", "");
    expect(most, "");
    expect_refusal(more, "more than 256 files");
}

TEST(the_size_of_a_file_is_limited)
{
    AUTO_FREE char *most = repeated("#", 1 << 20);
    AUTO_FREE char *more = repeated("#", (1 << 20) + 1);

    expect(most, "");
    expect_refusal(more, "larger than the limit");
}

TEST(a_file_with_nul_bytes_is_refused)
{
    put_bytes("utf16.conf", "A\0=\0x\0", 6);
    expect_refusal("Include utf16.conf\n", "save it as UTF-8");
}

TEST(a_file_that_others_can_write_is_refused)
{
    put_file("open.conf", "A=1\n");
    must(chmod("open.conf", 0666));
    expect_refusal("Include open.conf\n", "other users can write");
}

TEST(a_folder_is_refused)
{
    expect_refusal("Include .\n", "cannot read");
}

TEST(a_fifo_without_a_writer_does_not_hang)
{
    must(mkfifo("fifo", 0600));
    expect("Include fifo\nA=1\n", "<A><1>;");
}

static void append(char **text, const char *more)
{
    text_replace(text, text_format("%s%s", *text, more));
}

static void append_random_pair(char **text, char **expected)
{
    const char *const signs[] = {"=", " = ", "\t=", "=\\\n"};
    const char *const written[] = {"a", "é", "=", "\\#", "\\\\", "\\\n", "\\ \r\n", " "};
    const char *const meant[] = {"a", "é", "=", "#", "\\", "", "", " "};
    bool quoted = random_one_in(2);

    append(text, " Key");
    append(text, RANDOM_ITEM(signs));
    append(text, quoted ? "\"/" : "/");
    append(expected, "<Key></");
    for (size_t left = random_below(6); left > 0; left--) {
        size_t piece = random_below(LENGTH(written) - !quoted);

        append(text, written[piece]);
        append(expected, meant[piece]);
    }
    append(text, quoted ? "z\"" : "z");
    append(expected, "z>");
}

TEST(layout_does_not_change_what_is_read)
{
    const char *const endings[] = {"\n", "\r\n", " \n\n", "#\"\n", " # A=1 \\\r\n"};

    for (int round = 0; round < 500; round++) {
        AUTO_FREE char *text = text_copy(random_one_in(4) ? "\ufeff" : "");
        AUTO_FREE char *expected = text_copy("");

        for (size_t lines = random_below(4); lines > 0; lines--) {
            for (size_t pairs = 1 + random_below(3); pairs > 0; pairs--)
                append_random_pair(&text, &expected);
            append(&text, RANDOM_ITEM(endings));
            append(&expected, ";");
        }
        expect(text, expected);
    }
}

TEST(any_bytes_are_read_or_refused_with_a_place)
{
    const char *const pieces[] = {"A=", "A=", "b",  "=",      " ",        "\"",       "\\",
                                  "#",  "\n", "\r", "\ufeff", "Include ", "main.conf"};

    for (int round = 0; round < 2000; round++) {
        AUTO_FREE char *text =
            round % 2 ? random_text(60) : random_joined(pieces, LENGTH(pieces), 16);

        put_file("main.conf", text);
        error_set(0, "no message");

        AUTO_FREE char *transcript = transcript_of("main.conf");

        check(transcript || strstr(error_text(), "main.conf:"), "'%s': %s", text, error_text());
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE_IN_FOLDER(a_line_holds_any_number_of_pairs),
        CASE_IN_FOLDER(blanks_may_surround_the_equals_sign),
        CASE_IN_FOLDER(a_value_may_be_empty_or_hold_an_equals_sign),
        CASE_IN_FOLDER(files_from_other_systems_read_the_same),
        CASE_IN_FOLDER(an_unescaped_hash_starts_a_comment),
        CASE_IN_FOLDER(quotes_keep_blanks),
        CASE_IN_FOLDER(a_trailing_backslash_continues_the_line),
        CASE_IN_FOLDER(a_backslash_that_is_escaped_or_in_a_comment_continues_nothing),
        CASE_IN_FOLDER(a_malformed_line_is_refused_with_the_reason),
        CASE_IN_FOLDER(an_error_names_the_line_on_which_its_statement_starts),
        CASE_IN_FOLDER(include_reads_in_place_and_relative_to_the_including_file),
        CASE_IN_FOLDER(include_takes_one_name_which_may_be_absolute_or_quoted),
        CASE_IN_FOLDER(a_key_may_start_with_include),
        CASE_IN_FOLDER(an_error_in_an_included_file_names_that_file_alone),
        CASE_IN_FOLDER(only_the_main_file_counts_as_missing),
        CASE_IN_FOLDER(a_file_that_includes_itself_is_refused),
        CASE_IN_FOLDER(the_number_of_included_files_is_limited),
        CASE_IN_FOLDER(the_size_of_a_file_is_limited),
        CASE_IN_FOLDER(a_file_with_nul_bytes_is_refused),
        CASE_IN_FOLDER(a_file_that_others_can_write_is_refused),
        CASE_IN_FOLDER(a_folder_is_refused),
        CASE_IN_FOLDER(a_fifo_without_a_writer_does_not_hang),
        CASE_IN_FOLDER(layout_does_not_change_what_is_read),
        CASE_IN_FOLDER(any_bytes_are_read_or_refused_with_a_place),
    };

    return RUN(tests);
}
