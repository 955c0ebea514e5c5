#include "config/gres.h"

#include "base/memory.h"
#include "base/units.h"
#include "config/config.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* More than any disk has, and far from overflow. */
#define MOST_BYTES (INT64_C(1) << 60)

int gres_parse(const char *text, struct gres *gres)
{
    const char *unit = strchr(text, ':');
    AUTO_FREE char *name = text_copy_part(text, strcspn(text, ":"));
    AUTO_FREE char *size =
        unit ? text_format("%s%s", isalpha((unsigned char)unit[1]) ? "1" : "", unit + 1)
             : text_copy("1B");

    if (config_check_name(name) < 0 || size_parse(size, &gres->unit) < 0)
        return -1;
    snprintf(gres->name, sizeof gres->name, "%s", name);
    return gres->unit ? 0 : fail("the unit must be more than 0");
}

/* 12, or 12K to 12P, which are powers of 1024. A word that is no count is a type, and means 1. */
static int64_t count_of(const char *word)
{
    AUTO_FREE char *size = text_format("%s%s", word, word[strspn(word, "0123456789")] ? "" : "B");
    int64_t count = 0;

    return size_parse(size, &count) == 0 ? count : 1;
}

int64_t gres_bytes_in(const struct gres *gres, const char *list)
{
    AUTO_STRINGS struct strings entries = strings_split(list, ",");
    int64_t bytes = 0;

    STRINGS_EACH (entry, &entries) {
        AUTO_STRINGS struct strings words = strings_split(entry, ":/=");
        size_t name = words.count > 1 && text_equal(words.items[0], "gres");

        if (!words.count || !text_equal(words.items[name], gres->name))
            continue;

        int64_t count = words.count > name + 1 ? count_of(words.items[words.count - 1]) : 1;

        bytes = count > (MOST_BYTES - bytes) / gres->unit ? MOST_BYTES : bytes + count * gres->unit;
    }
    return bytes;
}
