#include "cli/ageing.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/text.h"
#include "linux/tool.h"

#include <fnmatch.h>
#include <string.h>

/* The columns of tmpfiles.d(5). */
enum {
    TYPE,
    PATH,
    AGE = 5
};

static bool covers(const struct strings *rule, const char *types, const char *folder)
{
    AUTO_FREE char *pattern = rule->count > PATH ? path_tidy(rule->items[PATH]) : NULL;

    return pattern && strchr(types, *rule->items[TYPE]) &&
           fnmatch(pattern, folder, FNM_PATHNAME | FNM_LEADING_DIR) == 0;
}

char *ageing_rule_over(const char *folder)
{
    const char *const argv[] = {"systemd-tmpfiles", "--cat-config", NULL};
    AUTO_FREE char *text = NULL;
    AUTO_FREE char *found = NULL;

    if (tool_run(&(struct tool){argv, 10 * SECOND, &text}) < 0)
        return NULL;

    AUTO_STRINGS struct strings lines = strings_split(text, "\n");

    STRINGS_EACH (line, &lines) {
        AUTO_STRINGS struct strings rule = strings_split(line, " \t");

        if (covers(&rule, "x", folder))
            return NULL;
        if (covers(&rule, "dDevqQC", folder) && rule.count > AGE && *rule.items[AGE] != '-')
            text_replace(&found, strings_join(&rule, " "));
    }
    return TAKE(found);
}
