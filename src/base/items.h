/* Lists of KEY=VALUE, which any bytes but NUL pass through unchanged. As bytes, each item ends in
 * NUL. A key may repeat. */
#pragma once

#include "base/text.h"

#include <stdint.h>

/* Adds nothing for a NULL value. */
void items_add(struct strings *items, const char *key, const char *value);
void items_add_number(struct strings *items, const char *key, int64_t value);

/* The value if the item has that key, or else NULL. */
const char *item_value(const char *item, const char *key);
/* The last value of a key. */
const char *items_text(const struct strings *items, const char *key, const char *otherwise);
int64_t items_number(const struct strings *items, const char *key, int64_t otherwise);
/* Every value of a key, in their order. */
struct strings items_all(const struct strings *items, const char *key);

char *items_pack(const struct strings *items, size_t *length);
/* An unfinished last item is dropped. */
struct strings items_unpack(const char *bytes, size_t length);
