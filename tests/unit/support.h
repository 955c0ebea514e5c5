/* What the unit tests share: cmocka, seeded randomness and temporary folders. */
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#undef fail /* cmocka has its own */
#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

/* Every test starts from the seed, so that its cases do not depend on the tests before it. */
#define CASE(name) cmocka_unit_test_setup(name, random_restart)
/* The same, working in a fresh folder that is removed afterwards. */
#define CASE_IN_FOLDER(name) cmocka_unit_test_setup_teardown(name, folder_enter, folder_leave)
#define RUN(tests) (run_begin(), cmocka_run_group_tests(tests, NULL, NULL) != 0)

/* An assertion that can name the input on which it failed. */
#define check(condition, ...)                                                                      \
    ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition, __VA_ARGS__))
/* For a system call that sets the scene. */
#define must(call) check((call) >= 0, "%s", strerror(errno))
#define assert_error_has(part) check(strstr(error_text(), part), "the error is: %s", error_text())
#define skip_because(reason) (print_message("skipped: %s\n", reason), skip())

void check_failed(const char *file, int line, const char *condition, const char *format, ...)
    PRINTF_LIKE(4) __attribute__((noreturn));

/* Takes the seed from JOBCELL_TEST_SEED, if that is set, and prints it. */
void run_begin(void);

int random_restart(void **state);
uint64_t random_bits(void);
size_t random_below(size_t limit);
bool random_one_in(size_t chances);
#define RANDOM_ITEM(array) ((array)[random_below(LENGTH(array))])
/* Up to `most` of the pieces, joined. */
char *random_joined(const char *const *pieces, size_t count, size_t most);
/* Up to `longest` bytes, rich in quotes, escapes, controls and broken UTF-8. */
char *random_text(size_t longest);

int folder_enter(void **state);
/* For thousands of folders, which take seconds on a busy disk. */
int folder_enter_in_memory(void **state);
int folder_leave(void **state);
/* The absolute path of a name in the test's folder. */
char *folder_path(const char *name);
void put_bytes(const char *path, const void *bytes, size_t length);
void put_file(const char *path, const char *text);
