/* Slurm's lists of node names. */
#include "config/hostlist.h"

#include "support.h"

static void expect(const char *list, const char *node, int expected)
{
    int found = hostlist_contains(list, node);

    check(found == expected, "'%s' in '%s' gave %d", node, list, found);
}

TEST(a_name_matches_only_as_a_whole)
{
    expect("login1,login2", "login2", 1);
    expect("login1", "login", 0);
    expect("login1", "login11", 0);
    expect("login1", "Login1", 0);
}

TEST(a_range_includes_both_its_ends)
{
    expect("n[3-5,9]", "n2", 0);
    expect("n[3-5,9]", "n3", 1);
    expect("n[3-5,9]", "n5", 1);
    expect("n[3-5,9]", "n6", 0);
    expect("n[3-5,9]", "n9", 1);
}

TEST(numbers_are_padded_to_the_width_of_the_first)
{
    expect("gpu[01-100]", "gpu07", 1);
    expect("gpu[01-100]", "gpu100", 1);
    expect("gpu[01-100]", "gpu7", 0);
    expect("gpu[01-100]", "gpu007", 0);
    expect("gpu[1-10]", "gpu07", 0);
}

TEST(vast_lists_are_not_expanded)
{
    const char *adjacent = "[1-9999][1-9999][1-9999][1-9999][1-9999][1-9999][1-9999][1-9999]";

    expect("n[0-999999999999999999]", "n999999999999999999", 1);
    expect(adjacent, "111111111111111111111111", 1);
    expect(adjacent, "111111111111111111111111x", 0);
}

TEST(a_malformed_list_is_refused_even_after_a_match)
{
    const char *const lists[] = {
        "n[",   "n[1",    "n[1-", "n[]",    "n[1,]", "n[-1]",    "n[1-]",
        "n[a]", "n[2-1]", "n]",   "n[[1]]", "n[1 ]", "n[1-2-3]", "n[1-18446744073709551617]"};

    expect("", "n1", -1);
    for (size_t i = 0; i < LENGTH(lists); i++) {
        AUTO_FREE char *after_match = text_format("n1,%s", lists[i]);

        expect(lists[i], "n1", -1);
        assert_error_has(lists[i]);
        expect(after_match, "n1", -1);
    }
}

TEST(a_node_name_has_at_most_64_characters)
{
    char name[66] = "";

    memset(name, 'n', 64);
    expect(name, name, 1);
    name[64] = 'n';
    expect(name, name, -1);
}

/* Returns a piece of a pattern, and adds all that it stands for to `spellings`. */
static char *random_piece(struct strings *spellings)
{
    const char *const literals[] = {"n", "gpu", "-", "0", "1"};
    const size_t near_a_new_digit[] = {0, 7, 97};

    if (random_one_in(2)) {
        strings_add(spellings, text_copy(RANDOM_ITEM(literals)));
        return text_copy(spellings->items[0]);
    }

    AUTO_STRINGS struct strings ranges = {0};

    for (size_t left = 1 + random_below(2); left > 0; left--) {
        int width = 1 + (int)random_below(3);
        size_t low = RANDOM_ITEM(near_a_new_digit);

        low += random_below(4);

        size_t high = low + random_below(4);

        strings_add(&ranges, low == high ? text_format("%0*zu", width, low)
                                         : text_format("%0*zu-%0*zu", width, low, width, high));
        for (size_t number = low; number <= high; number++)
            strings_add(spellings, text_format("%0*zu", width, number));
    }

    AUTO_FREE char *joined = strings_join(&ranges, ",");

    return text_format("[%s]", joined);
}

/* Returns a pattern, and adds its expansion to `nodes`. */
static char *random_pattern(struct strings *nodes)
{
    AUTO_STRINGS struct strings pieces = {0};
    AUTO_STRINGS struct strings starts = {0};

    strings_add(&starts, text_copy(""));
    for (size_t left = 1 + random_below(3); left > 0; left--) {
        AUTO_STRINGS struct strings spellings = {0};
        struct strings longer = {0};

        strings_add(&pieces, random_piece(&spellings));
        STRINGS_EACH (start, &starts)
            STRINGS_EACH (spelling, &spellings)
                strings_add(&longer, text_format("%s%s", start, spelling));
        strings_free(&starts);
        starts = longer;
    }
    STRINGS_EACH (node, &starts)
        strings_add(nodes, text_copy(node));
    return strings_join(&pieces, "");
}

/* With one character inserted, replaced or dropped. */
static char *near_miss(const char *node)
{
    const char *const inserts[] = {"", "0", "1", "8", "9", "n"};
    size_t at = random_below(strlen(node) + 1);
    bool drop = node[at] && random_one_in(2);

    return text_format("%.*s%s%s", (int)at, node, RANDOM_ITEM(inserts), node + at + drop);
}

TEST(matching_agrees_with_naive_expansion)
{
    for (int round = 0; round < 1000; round++) {
        AUTO_STRINGS struct strings nodes = {0};
        AUTO_STRINGS struct strings patterns = {0};

        for (size_t left = 1 + random_below(3); left > 0; left--)
            strings_add(&patterns, random_pattern(&nodes));

        AUTO_FREE char *list = strings_join(&patterns, ",");

        STRINGS_EACH (node, &nodes) {
            AUTO_FREE char *other = near_miss(node);

            expect(list, node, 1);
            expect(list, other, strings_contain(&nodes, other));
        }
    }
}

TEST(whether_a_list_is_malformed_does_not_depend_on_the_node)
{
    const char *const pieces[] = {"[", "]", "[1-2]", ",", "-", "0", "1", "999999999", "n", "\xff"};

    for (int round = 0; round < 20000; round++) {
        AUTO_FREE char *list = random_joined(pieces, LENGTH(pieces), 8);
        AUTO_FREE char *node = random_text(64);

        check((hostlist_contains(list, node) < 0) == (hostlist_contains(list, "n1") < 0),
              "'%s' in '%s'", node, list);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_name_matches_only_as_a_whole),
        CASE(a_range_includes_both_its_ends),
        CASE(numbers_are_padded_to_the_width_of_the_first),
        CASE(vast_lists_are_not_expanded),
        CASE(a_malformed_list_is_refused_even_after_a_match),
        CASE(a_node_name_has_at_most_64_characters),
        CASE(matching_agrees_with_naive_expansion),
        CASE(whether_a_list_is_malformed_does_not_depend_on_the_node),
    };

    return RUN(tests);
}
