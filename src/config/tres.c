#include "config/tres.h"

#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"

#include <string.h>
#include <strings.h>

static int parse_one(const char *name, const char *value, struct tres *tres)
{
    const struct {
        const char *name;
        int (*parse)(const char *text, int64_t *value);
        int64_t *limit;
    } kinds[] = {
        {"cpu", count_parse, &tres->cpus},
        {"mem", megabytes_parse, &tres->memory},
        {"gres/gpu", count_parse, &tres->gpus},
    };

    for (size_t i = 0; i < LENGTH(kinds); i++) {
        if (strcasecmp(name, kinds[i].name) != 0)
            continue;
        if (!value)
            return fail("%s needs a value, as in %s=2", name, name);
        *kinds[i].limit = NO_TRES_LIMIT;
        if (!text_equal(value, "-1") && kinds[i].parse(value, kinds[i].limit) < 0)
            return fail_in("%s", name);
        return 0;
    }
    return fail("there is no resource '%.40s' (cpu, mem, gres/gpu)", name);
}

int tres_parse(const char *text, struct tres *tres)
{
    AUTO_STRINGS struct strings parts = strings_split(text ? text : "", ", ");

    *tres = (struct tres){NO_TRES_LIMIT, NO_TRES_LIMIT, NO_TRES_LIMIT};
    STRINGS_EACH (part, &parts) {
        char *value = part;
        const char *name = strsep(&value, "=");

        if (parse_one(name, value, tres) < 0)
            return -1;
    }
    return 0;
}
