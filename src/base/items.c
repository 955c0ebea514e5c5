#include "base/items.h"

#include "base/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void items_add(struct strings *items, const char *key, const char *value)
{
    if (value)
        strings_add(items, text_format("%s=%s", key, value));
}

void items_add_number(struct strings *items, const char *key, int64_t value)
{
    strings_add(items, text_format("%s=%" PRId64, key, value));
}

const char *item_value(const char *item, const char *key)
{
    const char *rest = text_after(item, key);

    return rest && *rest == '=' ? rest + 1 : NULL;
}

const char *items_text(const struct strings *items, const char *key, const char *otherwise)
{
    for (size_t i = items->count; i-- > 0;)
        if (item_value(items->items[i], key))
            return item_value(items->items[i], key);
    return otherwise;
}

int64_t items_number(const struct strings *items, const char *key, int64_t otherwise)
{
    const char *text = items_text(items, key, NULL);

    return text ? strtoll(text, NULL, 10) : otherwise;
}

struct strings items_all(const struct strings *items, const char *key)
{
    struct strings values = {0};

    STRINGS_EACH (item, items)
        if (item_value(item, key))
            strings_add(&values, text_copy(item_value(item, key)));
    return values;
}

char *items_pack(const struct strings *items, size_t *length)
{
    *length = 0;
    STRINGS_EACH (item, items)
        *length += strlen(item) + 1;

    char *bytes = memory_zeroed(*length + 1);
    char *end = bytes;

    STRINGS_EACH (item, items)
        end = stpcpy(end, item) + 1;
    return bytes;
}

struct strings items_unpack(const char *bytes, size_t length)
{
    struct strings items = {0};

    for (const char *end = NULL; length && (end = memchr(bytes, 0, length));) {
        strings_add(&items, text_copy(bytes));
        length -= (size_t)(end + 1 - bytes);
        bytes = end + 1;
    }
    return items;
}
