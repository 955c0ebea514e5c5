/* Accounts, and becoming one. */
#pragma once

#include <stdint.h>

struct user {
    char *name; /* the number, for a uid with no account */
    int64_t uid;
    int64_t gid;
};

/* From what a person has typed: a name, or failing that a uid. An account may be named like
 * another's uid, so a uid that a program has passed on must never come through here. */
int user_parse(const char *name_or_uid, struct user *user);
/* From a uid, which need not have an account. */
int user_of_uid(int64_t uid, struct user *user);
/* Ourselves. The name is left NULL: looking it up can mean asking a directory server. */
struct user user_self(void);
/* The name, looked up if need be. */
char *user_name(const struct user *user);
void user_free(struct user *user);
#define AUTO_USER __attribute__((cleanup(user_free)))

/* Takes on the user's supplementary groups. Do this first, while root and on the host. */
int user_join_groups(const struct user *user);
/* Gives up root for good. */
int user_become(const struct user *user);

/* Calls `action` with the user's rights and no others, and then takes root's back. For ourselves,
 * just calls it. */
int user_act_as(const struct user *user, int (*action)(const void *context), const void *context);
