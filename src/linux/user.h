/* Accounts, and becoming one. */
#pragma once

#include <stdint.h>

struct user {
    char *name; /* the number, for a uid with no account */
    int64_t uid;
    int64_t gid;
};

/* From a name or a uid. */
int user_find(const char *name_or_uid, struct user *user);
/* Ourselves. The name is left NULL: looking it up can mean asking a directory server. */
struct user user_self(void);
/* The name, looked up if need be. */
char *user_name(const struct user *user);

/* Takes on the user's supplementary groups. Do this first, while root and on the host. */
int user_join_groups(const struct user *user);
/* Gives up root for good. */
int user_become(const struct user *user);

/* Calls `action` with the user's rights and no others, and then takes root's back. For ourselves,
 * just calls it. */
int user_act_as(const struct user *user, int (*action)(const void *context), const void *context);
