#include "support.h"

#include "base/file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    DEADLINE_SECONDS = 300
};

static uint64_t seed = 1;
static uint64_t position;
static char *folder;

void check_failed(const char *file, int line, const char *condition, const char *format, ...)
{
    char detail[800];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);

    char *printable = text_printable(detail);

    print_error("not true: %s\n%s\n", condition, printable);
    free(printable);
    _fail(file, line);
    abort();
}

void run_begin(void)
{
    const char *chosen = getenv("JOBCELL_TEST_SEED");

    if (chosen && *chosen)
        seed = strtoull(chosen, NULL, 0);
    /* Printed first, since a crash or a sanitizer leaves no later chance. */
    printf("JOBCELL_TEST_SEED=%" PRIu64 "\n", seed);
    fflush(stdout);
    umask(022);
    alarm(DEADLINE_SECONDS);
}

int random_restart(void **state __attribute__((unused)))
{
    position = seed;
    return 0;
}

/* The SplitMix64 algorithm: unlike random(), the same with every C library. */
uint64_t random_bits(void)
{
    uint64_t bits = position += UINT64_C(0x9e3779b97f4a7c15);

    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

size_t random_below(size_t limit)
{
    return (size_t)(random_bits() % limit);
}

bool random_one_in(size_t chances)
{
    return random_below(chances) == 0;
}

char *random_joined(const char *const *pieces, size_t count, size_t most)
{
    AUTO_STRINGS struct strings chosen = {0};

    for (size_t left = random_below(most + 1); left > 0; left--)
        strings_add(&chosen, text_copy(pieces[random_below(count)]));
    return strings_join(&chosen, "");
}

char *random_text(size_t longest)
{
    static const char *const pieces[] = {
        "\"",   "\\",  "\n", "\r",    "\t",       " ",        "%",           "%0a",
        "%s%n", "=\"", "#",  "\\040", "\nend\n",  "\x1b[2J",  "\x7f",        "\xc2\x9b",
        "é",    "€",   "𝄞",  "\xff",  "\xc0\xaf", "\xe2\x82", "\xed\xa0\x80"};
    size_t length = random_below(longest + 1);
    char *text = memory_zeroed(length + 1);

    for (size_t used = 0; used < length; used = strlen(text)) {
        if (random_one_in(2))
            text[used] = (char)(1 + random_below(255));
        else
            strncat(text, RANDOM_ITEM(pieces), length - used);
    }
    return text;
}

static int enter_under(const char *parent, void **state)
{
    AUTO_FREE char *made = text_format("%s/jobcell-unit.XXXXXX", parent);

    check(mkdtemp(made), "%s: %s", made, strerror(errno));
    folder = memory_checked(realpath(made, NULL));
    must(chdir(folder));
    return random_restart(state);
}

int folder_enter(void **state)
{
    const char *parent = getenv("TMPDIR");

    return enter_under(parent && *parent ? parent : "/tmp", state);
}

int folder_enter_in_memory(void **state)
{
    return access("/dev/shm", W_OK) == 0 ? enter_under("/dev/shm", state) : folder_enter(state);
}

/* Not with tree_delete, which is under test. */
int folder_leave(void **state __attribute__((unused)))
{
    char shell[] = "sh";
    char option[] = "-c";
    char script[] = "chmod -R u+rwx \"$0\"; rm -rf --one-file-system \"$0\"";
    AUTO_FREE char *path = TAKE(folder);
    pid_t pid = 0;
    int status = -1;

    must(chdir("/"));
    if (posix_spawnp(&pid, shell, NULL, NULL, (char *[]){shell, option, script, path, NULL},
                     environ) == 0)
        waitpid(pid, &status, 0);
    return status == 0 ? 0 : -1;
}

char *folder_path(const char *name)
{
    assert_non_null(folder);
    return text_format("%s/%s", folder, name);
}

void put_bytes(const char *path, const void *bytes, size_t length)
{
    /* A new file each time, since ext4 flushes one that is truncated and written again. */
    unlink(path);

    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);

    must(fd);
    must(file_write_all(fd, bytes, length));
}

void put_file(const char *path, const char *text)
{
    put_bytes(path, text, strlen(text));
}
