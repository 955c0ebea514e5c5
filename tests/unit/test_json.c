/* The JSON writer. */
#include "base/json.h"

#include "support.h"

#include <ctype.h>

static char output[1024];

static struct json begin(char bracket)
{
    struct json json = {.out = memory_checked(fmemopen(output, sizeof output, "w"))};

    json_open(&json, NULL, bracket);
    return json;
}

static const char *finish(struct json *json, char bracket)
{
    json_close(json, bracket);
    must(fclose(json->out));
    return output;
}

static const char *array_of(const char *text)
{
    struct json json = begin('[');

    json_string(&json, NULL, text);
    return finish(&json, ']');
}

TEST(commas_stand_only_between_values)
{
    struct json json = begin('{');

    json_open(&json, "a", '[');
    json_open(&json, NULL, '{');
    json_close(&json, '}');
    json_bool(&json, NULL, true);
    json_close(&json, ']');
    json_bool(&json, "b", false);
    assert_string_equal(finish(&json, '}'), "{\"a\": [{}, true], \"b\": false}\n");
}

TEST(what_is_unknown_is_null)
{
    struct json json = begin('[');

    json_string(&json, NULL, NULL);
    json_count(&json, NULL, -1);
    json_ratio(&json, NULL, -1, 1000);
    assert_string_equal(finish(&json, ']'), "[null, null, null]\n");
}

TEST(numbers_keep_their_digits)
{
    struct json json = begin('[');

    json_count(&json, NULL, 0);
    json_count(&json, NULL, INT64_MAX);
    json_ratio(&json, NULL, 0, 1000);
    json_ratio(&json, NULL, 100, 1000);
    json_ratio(&json, NULL, 1700000000123, 1000);
    assert_string_equal(finish(&json, ']'), "[0, 9223372036854775807, 0, 0.1, 1700000000.123]\n");
}

TEST(quotes_backslashes_and_controls_are_escaped)
{
    assert_string_equal(array_of("\"\\\n\x1f\x7f"), "[\"\\\"\\\\\\u000a\\u001f\\u007f\"]\n");
}

TEST(keys_are_escaped_like_values)
{
    struct json json = begin('{');

    json_count(&json, "a\"\n", 1);
    assert_string_equal(finish(&json, '}'), "{\"a\\\"\\u000a\": 1}\n");
}

TEST(utf8_is_kept_and_each_broken_byte_is_replaced)
{
    assert_string_equal(array_of("é€𝄞"), "[\"é€𝄞\"]\n");
    assert_string_equal(array_of("\xffé\xe2\x82"), "[\"\\ufffdé\\ufffd\\ufffd\"]\n");
}

/* Reads one character of a JSON string, which must stand for the one at `*text`. */
static bool read_character(const char **json, const char **text)
{
    const char *at = *json;
    const char *original = *text;
    size_t length = text_utf8_length(original);

    *text += length ? length : 1;
    if (at[0] != '\\') {
        *json += length;
        return length > 0 && *at != '"' && !iscntrl((unsigned char)*at) &&
               strncmp(at, original, length) == 0;
    }
    if (at[1] != 'u') {
        *json += 2;
        return (at[1] == '"' || at[1] == '\\') && at[1] == *original;
    }

    AUTO_FREE char *escape = text_format("\\u%04x", length ? (unsigned)*original : 0xfffd);

    *json = text_after(at, escape);
    return *json;
}

TEST(any_bytes_make_one_valid_string_that_reads_back)
{
    for (int round = 0; round < 10000; round++) {
        AUTO_FREE char *text = random_text(40);
        const char *json = text_after(array_of(text), "[\"");

        assert_non_null(json);
        for (const char *rest = text; *rest;)
            check(read_character(&json, &rest), "%s became %s", text, output);
        assert_string_equal(json, "\"]\n");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(commas_stand_only_between_values),
        CASE(what_is_unknown_is_null),
        CASE(numbers_keep_their_digits),
        CASE(quotes_backslashes_and_controls_are_escaped),
        CASE(keys_are_escaped_like_values),
        CASE(utf8_is_kept_and_each_broken_byte_is_replaced),
        CASE(any_bytes_make_one_valid_string_that_reads_back),
    };

    return RUN(tests);
}
