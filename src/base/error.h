/* The one error convention. A function that can fail returns a negative number (or NULL) and
 * leaves a sentence and an errno value here, per thread. Whoever handles the failure logs it. */
#pragma once

#include <errno.h>

#define PRINTF_LIKE(n) __attribute__((format(printf, (n), (n) + 1)))

/* Whose doing a failure is, where that is known on the spot. cell/fault.h draws the conclusions. */
enum blame {
    BLAME_UNCLEAR,
    BLAME_USER,
    BLAME_NODE,
    BLAME_HOOK,  /* one of the administrator's */
    BLAME_CROWD, /* the node is sound, but other jobs have what this one needs */
};

struct error {
    int code;
    enum blame blame;
    char text[1024];
};

void error_set(int code, const char *format, ...) PRINTF_LIKE(2);
/* Like error_set, with errno as the code and its description after the sentence. */
void error_set_errno(const char *format, ...) PRINTF_LIKE(1);
/* Says where the current error happened: "PLACE: error". */
void error_prefix(const char *format, ...) PRINTF_LIKE(1);
/* Says what to do about the current error: "error; ADVICE". */
void error_advise(const char *format, ...) PRINTF_LIKE(1);

/* For a file of the user's: it is theirs to mend, unless the disk is to blame, which may be one of
 * the node's. Returns -1. */
int error_blame_users_file(void);

/* Assign from or to this to carry an error past other work, or between processes. */
struct error *error_current(void);
const char *error_text(void);
int error_code(void);

#define fail(...) (error_set(0, __VA_ARGS__), -1)
#define fail_with(code, ...) (error_set((code), __VA_ARGS__), -1)
#define fail_errno(...) (error_set_errno(__VA_ARGS__), -1)
#define fail_in(...) (error_prefix(__VA_ARGS__), -1)
#define fail_advising(...) (error_advise(__VA_ARGS__), -1)
#define fail_blaming(whom) (error_current()->blame = (whom), -1)
