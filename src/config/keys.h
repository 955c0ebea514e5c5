/* The keys of the config file. */
#pragma once

#include "config/value.h"

#include <stdbool.h>

/* Fills a `struct config`. */
extern const struct setting config_keys[];

/* In any letter case. For an unknown key: NULL, and an error that names the nearest. */
const struct setting *config_key_find(const char *name);
/* Whether the key, in the system's file, speaks only of cells that root builds. */
bool config_key_is_for_root(const struct setting *key);
