/* A record as text. Cells are compared through their records, and the keys are asked of the
 * writer, so a new field is covered without a change here. */
#include "record/format.h"

#include "support.h"

/* As the first release wrote it: every later one must read it. */
#define FIRST_FIELDS                                                                               \
    "id=\"job\"\ngeneration=\"0123abcd\"\nnode=\"n1\"\nstate_dir=\"/run/j\"\nbase=\"/scratch\"\n"  \
    "backend=\"dir\"\n"
#define FIRST_HEAD "jobcell-record 1\n" FIRST_FIELDS "end\n"

#define NOTE(cell, ...) format_members((cell), (const void *const[]){__VA_ARGS__, NULL})

/* NULL if it is refused. The copy ends where the text does, so a sanitizer sees an overrun. */
static struct cell *parse_part(const char *text, size_t length)
{
    AUTO_FREE char *copy = memcpy(memory_zeroed(length + 1), text, length);
    AUTO_CELL struct cell *cell = cell_new();

    return format_parse(copy, length, cell) < 0 ? NULL : TAKE(cell);
}

static struct cell *parse(const char *text)
{
    struct cell *cell = parse_part(text, strlen(text));

    check(cell, "%s: %s", error_text(), text);
    return cell;
}

static void expect_refusal(const char *text, const char *message)
{
    AUTO_CELL struct cell *cell = parse_part(text, strlen(text));

    check(!cell, "%s", text);
    assert_error_has(message);
    assert_int_not_equal(error_code(), ENODATA);
}

static void apply(struct cell *cell, const char *notes)
{
    assert_int_equal(format_parse_notes(notes, strlen(notes), cell), strlen(notes));
}

static void assert_same_cell(const struct cell *a, const struct cell *b)
{
    AUTO_FREE char *record_a = format_cell(a);
    AUTO_FREE char *record_b = format_cell(b);

    assert_string_equal(record_a, record_b);
}

static char *hostile_text(void)
{
    AUTO_FREE char *text = random_text(30);

    return text_format("/%s", text);
}

/* Changes one member, and returns the note that says so. */
static char *change_at_random(struct cell *cell)
{
    switch (random_below(5)) {
    case 0:
        text_replace(&cell->life.problem, random_one_in(4) ? NULL : hostile_text());
        return NOTE(cell, &cell->life.problem);
    case 1:
        cell->life.kill_at = random_one_in(4) ? 0 : (int64_t)random_bits();
        return NOTE(cell, &cell->life.kill_at);
    case 2:
        cell->life.keeper.pid = 1 + (int64_t)random_below(1 << 22);
        cell->life.keeper.start = (int64_t)(random_bits() >> 1);
        return NOTE(cell, &cell->life.keeper);
    case 3:
        cell->namespaces.has_user = !cell->namespaces.has_user;
        return NOTE(cell, &cell->namespaces.has_user);
    default:
        cell->state = cell->state == CELL_STARTING ? CELL_LIVE : CELL_STUCK;
        return NOTE(cell, &cell->state);
    }
}

static struct cell *random_cell(void)
{
    struct cell *cell = parse(FIRST_HEAD);

    text_replace(&cell->scratch.base, hostile_text());
    for (size_t left = random_below(4); left > 0; left--)
        strings_add(&cell->namespaces.dirs, hostile_text());
    for (size_t left = random_below(8); left > 0; left--)
        free(change_at_random(cell));
    return cell;
}

TEST(a_record_of_the_first_version_is_read)
{
    AUTO_CELL struct cell *cell =
        parse(FIRST_HEAD "\nstate=\"stuck\"\nkeeper=\"12 34\"\nproblem=\"a%0a%22%25\"\n");

    assert_string_equal(cell->name, "job@0123abcd");
    assert_string_equal(cell->scratch.base, "/scratch");
    assert_int_equal(cell->state, CELL_STUCK);
    assert_int_equal(cell->life.keeper.pid, 12);
    assert_int_equal(cell->life.keeper.start, 34);
    assert_string_equal(cell->life.problem, "a\n\"%");
}

TEST(hostile_strings_and_any_numbers_read_back)
{
    for (int round = 0; round < 1000; round++) {
        AUTO_CELL struct cell *cell = random_cell();
        AUTO_FREE char *record = format_cell(cell);
        AUTO_CELL struct cell *back = parse(record);

        assert_same_cell(back, cell);
        assert_string_equal(back->scratch.base, cell->scratch.base);
        assert_true(text_equal(back->life.problem, cell->life.problem));
        assert_int_equal(back->life.kill_at, cell->life.kill_at);
        assert_int_equal(back->namespaces.has_user, cell->namespaces.has_user);
        assert_memory_equal(&back->life.keeper, &cell->life.keeper, sizeof cell->life.keeper);
        assert_int_equal(back->namespaces.dirs.count, cell->namespaces.dirs.count);
        for (size_t i = 0; i < cell->namespaces.dirs.count; i++)
            assert_string_equal(back->namespaces.dirs.items[i], cell->namespaces.dirs.items[i]);
    }
}

TEST(every_member_has_a_key_of_its_own)
{
    AUTO_STRINGS struct strings keys = format_keys();

    strings_sort(&keys);
    for (size_t i = 1; i < keys.count; i++)
        assert_string_not_equal(keys.items[i - 1], keys.items[i]);
}

TEST(every_field_reads_back_whatever_a_note_put_in_it)
{
    const char *const values[] = {"", "1", "-9223372036854775808", "7 8", "held", "%0aend%0a%22"};
    AUTO_STRINGS struct strings keys = format_keys();

    for (int round = 0; round < 200; round++) {
        AUTO_CELL struct cell *cell = cell_new();

        STRINGS_EACH (key, &keys) {
            AUTO_FREE char *note = text_format("%s=\"%s\"\n", key, RANDOM_ITEM(values));

            apply(cell, note);
        }
        apply(cell, FIRST_FIELDS);

        AUTO_FREE char *record = format_cell(cell);
        AUTO_CELL struct cell *back = parse(record);

        assert_same_cell(back, cell);
    }
}

TEST(a_head_cut_anywhere_is_unfinished)
{
    for (int round = 0; round < 50; round++) {
        AUTO_CELL struct cell *cell = random_cell();
        AUTO_FREE char *head = format_cell(cell);

        for (size_t cut = 0; head[cut]; cut++)
            check(!parse_part(head, cut) && error_code() == ENODATA, "%.*s", (int)cut, head);
    }
}

TEST(a_record_of_zeros_is_unfinished)
{
    const char zeros[512] = "";

    assert_null(parse_part(zeros, sizeof zeros));
    assert_int_equal(error_code(), ENODATA);
}

TEST(a_note_cut_anywhere_leaves_the_state_before_it)
{
    for (int round = 0; round < 20; round++) {
        AUTO_CELL struct cell *cell = random_cell();
        AUTO_FREE char *record = format_cell(cell);

        for (int notes = 0; notes < 8; notes++) {
            AUTO_CELL struct cell *before = parse(record);
            AUTO_FREE char *note = change_at_random(cell);
            size_t cut = strlen(record);

            text_replace(&record, text_format("%s%s", record, note));
            for (; cut <= strlen(record); cut++) {
                AUTO_CELL struct cell *read = parse_part(record, cut);

                check(read, "%.*s", (int)cut, record);
                assert_same_cell(read, record[cut] ? before : cell);
            }
        }
    }
}

TEST(a_torn_note_does_not_spoil_the_next)
{
    AUTO_CELL struct cell *cell = parse(FIRST_HEAD);

    cell->life.problem = text_copy("a=\"b\"\nstate=\"held\"\n");
    cell->life.kill_at = 5;

    AUTO_FREE char *torn = NOTE(cell, &cell->life.problem);
    AUTO_FREE char *next = NOTE(cell, &cell->life.kill_at);

    free_pointer(&cell->life.problem);
    /* A note that lacks only its newline is whole once the next one supplies that. */
    for (int cut = 0; torn[cut + 1]; cut++) {
        AUTO_FREE char *record = text_format(FIRST_HEAD "%.*s%s", cut, torn, next);
        AUTO_CELL struct cell *read = parse(record);

        assert_same_cell(read, cell);
    }
}

TEST(an_unfinished_last_line_is_left_for_the_next_read)
{
    const char record[] = FIRST_HEAD "kill_at=\"12\"\n";
    AUTO_CELL struct cell *cell = cell_new();

    assert_int_equal(format_parse(record, strlen(record) - 1, cell), strlen(FIRST_HEAD));
    assert_int_equal(cell->life.kill_at, 0);
    apply(cell, record + strlen(FIRST_HEAD));
    assert_int_equal(cell->life.kill_at, 12);
}

TEST(a_late_note_neither_reopens_a_cell_nor_changes_why_it_ended)
{
    AUTO_CELL struct cell *cell = parse(FIRST_HEAD "state=\"stopping\"\nending=\"timeout\"\n");

    apply(cell, "state=\"live\"\nending=\"cancelled\"\n");
    assert_int_equal(cell->state, CELL_STOPPING);
    assert_int_equal(cell->life.ending, ENDING_TIMEOUT);
}

TEST(unknown_keys_and_words_are_skipped)
{
    AUTO_CELL struct cell *plain = parse(FIRST_HEAD "state=\"live\"\n");
    AUTO_CELL struct cell *later =
        parse("jobcell-record 1\nno_such_key=\"1\"\n" FIRST_FIELDS "end\nid.no_such_key=\"x\"\n"
              "state=\"live\"\nstate=\"no such state\"\n");

    assert_same_cell(later, plain);
}

TEST(a_later_version_is_refused_and_never_taken_for_unfinished)
{
    AUTO_FREE char *start = text_format("jobcell-record %d\n", RECORD_VERSION + 1);
    AUTO_FREE char *whole = text_format("%s" FIRST_FIELDS "end\n", start);

    expect_refusal(start, "later jobcell");
    expect_refusal(whole, "later jobcell");
}

TEST(somebody_elses_file_is_never_taken_for_unfinished)
{
    expect_refusal("hello\n", "not a cell record");
    expect_refusal(FIRST_FIELDS "end\n", "not a cell record");
}

TEST(a_record_that_would_misdirect_a_deletion_is_refused)
{
    const char *const notes[] = {
        "id=\"\"",        "id=\"../x\"", "generation=\"\"", "generation=\"../../..\"",
        "node=\"\"",      "node=\"..\"", "base=\"\"",       "base=\"scratch\"",
        "state_dir=\"\"", "backend=\"\""};

    for (size_t i = 0; i < LENGTH(notes); i++) {
        AUTO_FREE char *record = text_format(FIRST_HEAD "%s\n", notes[i]);

        expect_refusal(record, "damaged");
    }
}

TEST(a_name_is_an_id_and_eight_hex_digits)
{
    const char *const names[] = {"a",          "@0123abcd",   "a@0123abc",    "a@0123abcd0",
                                 "a@0123ABCD", ".a@0123abcd", "a/b@0123abcd", "a@0123abcd/"};
    AUTO_CELL struct cell *cell = cell_new();

    for (size_t i = 0; i < LENGTH(names); i++)
        check(format_parse_name(names[i], cell) < 0, "%s", names[i]);
    assert_int_equal(format_parse_name("4711.3@0123abcd", cell), 0);
    assert_string_equal(cell->id, "4711.3");
    assert_string_equal(cell->generation, "0123abcd");
}

TEST(a_corrupted_record_is_refused_or_has_safe_names)
{
    for (int round = 0; round < 3000; round++) {
        AUTO_CELL struct cell *cell = random_cell();
        AUTO_FREE char *record = format_cell(cell);
        size_t length = strlen(record);

        for (size_t left = 1 + random_below(3); left > 0; left--) {
            size_t at = random_below(length);

            record[at] = (char)(random_one_in(2) ? RANDOM_ITEM("/%\"\n") : (int)random_bits());
        }

        AUTO_CELL struct cell *read = parse_part(record, length);

        check(!read || (*read->scratch.base == '/' && !strchr(read->name, '/') &&
                        !strchr(read->node, '/')),
              "%s", record);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_record_of_the_first_version_is_read),
        CASE(hostile_strings_and_any_numbers_read_back),
        CASE(every_member_has_a_key_of_its_own),
        CASE(every_field_reads_back_whatever_a_note_put_in_it),
        CASE(a_head_cut_anywhere_is_unfinished),
        CASE(a_record_of_zeros_is_unfinished),
        CASE(a_note_cut_anywhere_leaves_the_state_before_it),
        CASE(a_torn_note_does_not_spoil_the_next),
        CASE(an_unfinished_last_line_is_left_for_the_next_read),
        CASE(a_late_note_neither_reopens_a_cell_nor_changes_why_it_ended),
        CASE(unknown_keys_and_words_are_skipped),
        CASE(a_later_version_is_refused_and_never_taken_for_unfinished),
        CASE(somebody_elses_file_is_never_taken_for_unfinished),
        CASE(a_record_that_would_misdirect_a_deletion_is_refused),
        CASE(a_name_is_an_id_and_eight_hex_digits),
        CASE(a_corrupted_record_is_refused_or_has_safe_names),
    };

    return RUN(tests);
}
