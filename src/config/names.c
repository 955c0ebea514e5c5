/* The names of nodes and cells, and the letters that stand for them in paths. */
#include "config/config.h"

#include "base/memory.h"
#include "linux/machine.h"

#include <string.h>

static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.+-";

int config_check_name(const char *name)
{
    size_t length = strlen(name);

    if (length >= 1 && length <= 64 && strspn(name, allowed) == length && !strchr(".-", *name))
        return 0;
    return fail("'%.80s' must be 1 to 64 of A-Za-z0-9_.+- and not start with . or -", name);
}

char *config_node_of_host(const char *host)
{
    char *name = text_copy(host);

    for (char *at = name; *at; at++)
        if (!strchr(allowed, *at) || (at == name && *at == '-'))
            *at = '_';
    return name;
}

bool config_node_follows_host(const char *node)
{
    AUTO_FREE char *of_host = config_node_of_host(machine_name());

    return text_equal(node, of_host);
}

void config_expand(char **text, char letter, const char *replacement)
{
    const char pattern[] = {'%', letter, '\0'};
    size_t done = 0;

    for (const char *at = NULL; (at = strstr(*text + done, pattern));) {
        int before = (int)(at - *text);

        text_replace(text, text_format("%.*s%s%s", before, *text, replacement, at + 2));
        done = (size_t)before + strlen(replacement);
    }
}
