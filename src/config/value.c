#include "config/value.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/text.h"
#include "base/units.h"

#include <limits.h>
#include <string.h>

static int parse_bool(const char *text, bool *value)
{
    static const char *const words[] = {"no", "yes", "down", "up", "false", "true", "0", "1"};

    for (size_t i = 0; i < LENGTH(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *value = i % 2;
            return 0;
        }
    }
    return fail("'%s' is neither yes nor no", text);
}

static int parse_path(const char *text, char **path)
{
    if (*text != '/')
        return fail("'%s' is not an absolute path", text);
    if (strlen(text) > PATH_MAX / 2)
        return fail("the path is longer than %d bytes", PATH_MAX / 2);
    if (text_has_word(text, "/", ".."))
        return fail("'%s' may not contain '..'", text);
    text_replace(path, path_tidy(text));
    return 0;
}

static int parse_paths(const char *text, struct strings *paths)
{
    enum {
        MOST_PATHS = 64
    };
    AUTO_STRINGS struct strings items = strings_split(text, ",");

    if (items.count > MOST_PATHS)
        return fail("the list has more than %d paths", MOST_PATHS);
    strings_free(paths);
    STRINGS_EACH (item, &items) {
        char *path = NULL;

        if (parse_path(item + strspn(item, " "), &path) < 0)
            return -1;
        strings_add(paths, path);
    }
    return 0;
}

static int parse_seconds(const char *text, int64_t *milliseconds)
{
    if (count_parse(text, milliseconds) < 0)
        return duration_parse(text, milliseconds);
    *milliseconds *= SECOND;
    return 0;
}

static int parse_positive(const char *text, int64_t *count)
{
    if (count_parse(text, count) < 0)
        return -1;
    return *count > 0 ? 0 : fail("it must be at least 1");
}

static int parse_cpus(const char *text, int64_t *thousandths)
{
    if (thousandths_parse(text, thousandths) < 0)
        return -1;
    return *thousandths >= 10 ? 0 : fail("it must be at least 0.01");
}

int setting_assign(const struct setting *setting, void *structure, const char *text)
{
    void *member = (char *)structure + setting->offset;

    if (setting->type != VALUE_FLAG && setting->type != VALUE_PATHS && !*text)
        return fail("the value is empty");
    if (setting->check && setting->check(text) < 0)
        return -1;
    switch (setting->type) {
    case VALUE_FLAG:
        *(bool *)member = true;
        return 0;
    case VALUE_BOOL:
        return parse_bool(text, member);
    case VALUE_TEXT:
        text_replace(member, text_copy(text));
        return 0;
    case VALUE_PATH:
        return parse_path(text, member);
    case VALUE_PATHS:
        return parse_paths(text, member);
    case VALUE_REPEATED:
        strings_add(member, text_copy(text));
        return 0;
    case VALUE_SIZE:
        return size_parse(text, member);
    case VALUE_DURATION:
        return duration_parse(text, member);
    case VALUE_SECONDS:
        return parse_seconds(text, member);
    case VALUE_MINUTES:
        return minutes_parse(text, member) == 0 ? 0 : duration_parse(text, member);
    case VALUE_MEBIBYTES:
        return megabytes_parse(text, member);
    case VALUE_COUNT:
        return count_parse(text, member);
    case VALUE_POSITIVE:
        return parse_positive(text, member);
    case VALUE_CPUS:
        return parse_cpus(text, member);
    }
    return fail("the value has no type");
}

void settings_free(const struct setting *table, void *structure)
{
    for (; table->name; table++) {
        void *member = (char *)structure + table->offset;

        if (table->type == VALUE_TEXT || table->type == VALUE_PATH)
            free_pointer(member);
        else if (table->type == VALUE_PATHS || table->type == VALUE_REPEATED)
            strings_free(member);
    }
}
