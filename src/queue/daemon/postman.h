/* Hands the outbox to MailProg, one letter at a time and so in order. A letter is dropped once the
 * program has ended, so after a crash it may be sent twice. */
#pragma once

#include "linux/tool.h"

struct daemon;

struct postman {
    struct tool_process process;
    int64_t letter; /* that it has, or 0 */
    int64_t last_sent;
};

/* Within a transaction, before any other work in it, so that it sends only what is on disk. Returns
 * the clock_now at which it must be called again. */
int64_t postman_attend(struct daemon *daemon);
/* Whether there is work for that now. */
bool postman_is_due(const struct postman *postman);
void postman_free(struct postman *postman);
