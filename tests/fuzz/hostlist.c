/* A list, and on a second line a node's name. */
#include "config/hostlist.h"
#include "fuzz.h"

void fuzz(char *text, size_t length)
{
    const char *list = strsep(&text, "\n");

    (void)length;
    /* Whether it is well formed does not depend on the node. */
    expect((hostlist_contains(list, text ? text : "") < 0) == (hostlist_contains(list, "n1") < 0));
}
