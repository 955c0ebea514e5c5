/* What a submission waits for, as sbatch's --dependency says it. */
#pragma once

#include "queue/model/ids.h"

#include <stdbool.h>

enum dependency_kind {
    AFTER_START,
    AFTER_END,
    AFTER_SUCCESS,
    AFTER_FAILURE,
    DEPENDENCY_KINDS
};

struct dependency {
    enum dependency_kind kind;
    struct target target;
};

struct dependencies {
    struct dependency *items;
    size_t count;
};

/* From text such as afterok:12:13_1,after:9. Free the result even after a failure. */
int dependencies_parse(const char *text, struct dependencies *list);
void dependencies_free(struct dependencies *list);
#define AUTO_DEPENDENCIES __attribute__((cleanup(dependencies_free)))

const char *dependency_kind_name(enum dependency_kind kind);
int dependency_kind_parse(const char *name, enum dependency_kind *kind);

/* How far the jobs of a target have all got. */
enum headway {
    SOME_PENDING,
    ALL_STARTED,
    ALL_SUCCEEDED,
    ALL_ENDED, /* but not all with success */
};

enum verdict {
    NOT_YET,
    MET,
    NEVER_MET
};

enum verdict dependency_judge(enum dependency_kind kind, enum headway headway);
