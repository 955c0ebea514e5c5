/* The folder into which `fetch` copies one holding. The files arrive in a part inside it, and move
 * up when all are whole, so what a failure leaves looks unfinished. By the next try that may be the
 * last copy, and so it goes only when one has succeeded. */
#pragma once

#include "base/text.h"

struct landing {
    char *folder;
    char *stem; /* how the names of its parts begin */
    char *part;
    int fd; /* of the folder */
    bool is_new;
    struct strings earlier_parts;
};

/* Fails with EEXIST if the folder has anything else. `name` is the holding's. Close it even after a
 * failure. */
int landing_open(const char *folder, const char *name, struct landing *landing);
/* Makes the part, and returns a path to it that our children can use too; or NULL. */
char *landing_begin(struct landing *landing);
int landing_complete(const struct landing *landing);
/* Removes what is empty, and adds to the error where the rest is. */
void landing_give_up(const struct landing *landing);
void landing_close(struct landing *landing);
#define AUTO_LANDING __attribute__((cleanup(landing_close)))
