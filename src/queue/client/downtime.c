#include "queue/client/downtime.h"

#include "base/items.h"
#include "base/memory.h"
#include "queue/client/client.h"
#include "queue/client/warning.h"

int downtime_plan(const char *name, int64_t start, int64_t length, bool replaces)
{
    AUTO_STRINGS struct strings details = {0};
    AUTO_STRINGS struct strings answer = {0};

    items_add(&details, "name", name);
    items_add_number(&details, "start", start);
    items_add_number(&details, "length", length);
    items_add_number(&details, "replace", replaces);
    if (client_ask("downtime", NULL, &details, &answer) < 0)
        return -1;

    /* An older daemon gives only ids. */
    AUTO_STRINGS struct strings ids =
        items_all(&answer, items_text(&answer, "label", NULL) ? "label" : "id");
    AUTO_FREE char *list = strings_join(&ids, " ");

    if (ids.count)
        print_warning("these jobs may still run then, and will not be ended: %s", list);
    return 0;
}

int downtime_cancel(const char *name)
{
    AUTO_STRINGS struct strings details = {0};

    items_add_number(&details, "cancel", true);
    items_add(&details, "name", name);
    return client_ask("downtime", NULL, &details, NULL);
}
