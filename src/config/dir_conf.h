/* A private folder's own settings, as in DirConf=/tmp:tmpfs,size=8g,noexec. */
#pragma once

#include "base/text.h"

#include <stdint.h>

struct dir_conf {
    char *path;
    bool is_tmpfs;
    char *base;          /* its own, or NULL */
    unsigned long flags; /* MS_NOEXEC and the like */
    char *tmpfs_options; /* or NULL */
};

/* Free the result even after a failure. */
int dir_conf_parse(const char *text, struct dir_conf *conf);
int dir_conf_check(const char *text);
/* Whether an option is one that any mount takes. */
bool dir_conf_is_flag(const char *option);
/* That of its tmpfs in bytes, or 0 for the default. */
int64_t dir_conf_size(const struct dir_conf *conf);
/* The last of the texts that is for this folder. With none, it has no path. */
struct dir_conf dir_conf_find(const struct strings *texts, const char *path);

void dir_conf_free(struct dir_conf *conf);
#define AUTO_DIR_CONF __attribute__((cleanup(dir_conf_free)))
