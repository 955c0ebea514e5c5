/* What a submission waits for, as sbatch's --dependency says it. docs/dependencies.md has the
 * grammar. */
#pragma once

#include "queue/model/ids.h"

enum {
    MOST_DEPENDENCIES = 10000,
    /* An array has each of these once for every task. */
    MOST_CORRESPONDING = 16,
};

enum dependency_kind {
    AFTER_START,
    AFTER_END,
    AFTER_SUCCESS,
    AFTER_FAILURE,
    AFTER_CORRESPONDING,
    AFTER_STAGE_OUT,
    SINGLETON,
    DEPENDENCY_KINDS
};

struct dependency {
    enum dependency_kind kind;
    struct target target; /* a singleton has none */
    int64_t delay;        /* which only AFTER_START heeds */
};

struct dependencies {
    struct dependency *items;
    size_t count;
    bool any_of; /* one is enough */
};

/* From text such as afterok:12:13_1,after:9+5. "0" is an empty list. Free the result even after a
 * failure. */
int dependencies_parse(const char *text, struct dependencies *list);
void dependencies_free(struct dependencies *list);
#define AUTO_DEPENDENCIES __attribute__((cleanup(dependencies_free)))

const char *dependency_kind_name(enum dependency_kind kind);
int dependency_kind_parse(const char *name, enum dependency_kind *kind);
/* Whether it asks how its target ended. The others are met by a target that is not there. */
bool dependency_kind_needs_target(enum dependency_kind kind);

/* How far the jobs of a target have all got. A singleton's are its namesakes. */
enum headway {
    SOME_PENDING,
    ALL_STARTED,
    ALL_SUCCEEDED,
    ALL_ENDED, /* but not all with success */
};

/* The numbers are stored. */
enum verdict {
    NOT_YET,
    MET,
    NEVER_MET,
    VERDICTS
};

enum verdict dependency_judge(enum dependency_kind kind, enum headway headway);

/* Which verdicts there are among some dependencies. */
struct tally {
    bool has[VERDICTS];
    bool any_of;
};
struct tally tally_join(struct tally first, struct tally second);
/* The verdict on them all together. */
enum verdict tally_judge(struct tally tally);
