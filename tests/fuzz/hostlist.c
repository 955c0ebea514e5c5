/* A list, and on a second line a node's name. */
#include "config/hostlist.h"
#include "config/config.h"
#include "fuzz.h"

void fuzz(char *text, size_t length)
{
    const char *list = strsep(&text, "\n");

    (void)length;
    /* Whether it is well formed does not depend on the node. */
    if (text && config_check_name(text) == 0)
        expect((hostlist_contains(list, text) < 0) == (hostlist_contains(list, "n1") < 0));
}
