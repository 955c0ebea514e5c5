/* The verdict that the Slurm plugins find at the end of a record. */
#include "slurm/shortcut.h"

#include "support.h"

#include <fcntl.h>
#include <sys/stat.h>

#define HEAD "jobcell-record 1\nid=\"7\"\nend\n"

static struct shortcut random_shortcut(void)
{
    static const char *const pieces[] = {"run", "/", ".pins", "7@0123abcd", "-", "é", "=", ","};
    char *paths[3];

    for (size_t i = 0; i < LENGTH(paths); i++) {
        AUTO_FREE char *rest = random_joined(pieces, LENGTH(pieces), 8);

        paths[i] = text_format("/%s", rest);
    }
    if (random_one_in(3))
        free_pointer(&paths[1]);
    return (struct shortcut){random_one_in(2), random_one_in(2), random_one_in(2),
                             paths[0],         paths[1],         paths[2]};
}

static bool holds_in(const char *record, const char *job, struct shortcut *found)
{
    put_file("record", record);
    must(chmod("record", 0600));

    AUTO_CLOSE int fd = open("record", O_RDONLY | O_CLOEXEC);

    return shortcut_read(fd, job, found);
}

static void assert_void(const char *before, const char *note, const char *after, const char *job)
{
    AUTO_FREE char *record = text_format("%s%s%s", before, note, after);
    AUTO_SHORTCUT struct shortcut found = {0};

    check(!holds_in(record, job, &found), "%s", record);
}

TEST(it_comes_back_whole_from_a_record_of_any_length)
{
    for (int round = 0; round < 500; round++) {
        AUTO_SHORTCUT struct shortcut left = random_shortcut();
        AUTO_SHORTCUT struct shortcut found = {0};
        AUTO_FREE char *head = text_format(HEAD "%*s\n", (int)random_below(3000), "");
        AUTO_FREE char *note = shortcut_format(&left, "7", (int64_t)strlen(head));
        AUTO_FREE char *record = text_format("%s%s", head, note);

        check(holds_in(record, "7", &found), "%s", note);
        check(found.is_for_tasks == left.is_for_tasks && found.has_options == left.has_options &&
                  found.is_confined == left.is_confined,
              "%s", note);
        assert_string_equal(found.mounts, left.mounts);
        assert_string_equal(found.ipc ? found.ipc : "", left.ipc ? left.ipc : "");
        assert_string_equal(found.tmpdir, left.tmpdir);
    }
}

TEST(any_note_that_its_writer_has_not_seen_voids_it)
{
    static const char closing[] = "\nstate=\"stopping\"\n";
    AUTO_SHORTCUT struct shortcut left = random_shortcut();
    AUTO_FREE char *note = shortcut_format(&left, "7", strlen(HEAD));

    for (size_t length = 1; length < sizeof closing; length++) {
        AUTO_FREE char *other = text_copy_part(closing, length);
        AUTO_FREE char *longer_head = text_format(HEAD "%s", other);

        assert_void(HEAD, note, other, "7");
        assert_void(longer_head, note, "", "7");
    }
}

TEST(one_that_is_torn_or_another_jobs_is_void)
{
    AUTO_SHORTCUT struct shortcut left = random_shortcut();
    AUTO_FREE char *note = shortcut_format(&left, "7", strlen(HEAD));

    assert_void(HEAD, note, "", "77");
    assert_void("", "", "", "7");
    for (size_t length = strlen(note); length-- > 0;) {
        note[length] = '\0';
        assert_void(HEAD, note, "", "7");
        assert_void(HEAD, note, "\nstate=\"stopping\"\n", "7");
    }
}

TEST(a_path_that_would_need_escaping_gets_none)
{
    AUTO_FREE char *long_path = text_format("/%01024d", 0);
    const char *const paths[] = {"/a b", "/a\nb", "/a\"", "/100%", "tmp", "", long_path};

    for (size_t i = 0; i < LENGTH(paths); i++) {
        AUTO_SHORTCUT struct shortcut left = random_shortcut();

        text_replace(&left.tmpdir, text_copy(paths[i]));
        check(!shortcut_format(&left, "7", 0), "%s", paths[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE_IN_FOLDER(it_comes_back_whole_from_a_record_of_any_length),
        CASE_IN_FOLDER(any_note_that_its_writer_has_not_seen_voids_it),
        CASE_IN_FOLDER(one_that_is_torn_or_another_jobs_is_void),
        CASE(a_path_that_would_need_escaping_gets_none),
    };

    return RUN(tests);
}
