/* The line between a client and the job or step that has its input and output.
 *
 * It is a SOCK_SEQPACKET socket whose first message carries those three descriptors. They travel in
 * the socket, so a scheduler that passes it on never has a user's file open, and cannot be made to
 * wait for one. All later messages, either way, are items (base/items.h). */
#pragma once

#include "base/text.h"

struct attachment {
    int near; /* the client's end */
    int far;
};
#define NO_ATTACHMENT ((struct attachment){-1, -1})

int attachment_open(struct attachment *attachment, const int *three_fds);
void attachment_close(struct attachment *attachment);
#define AUTO_ATTACHMENT __attribute__((cleanup(attachment_close)))

/* Whether a descriptor is the far end of one that still has its first message. */
bool attachment_is(int fd);
/* Makes those three our standard descriptors. Unless they are taken `for_good`, they stay in the
 * socket for another try. */
int attachment_take(int far, bool for_good);

/* Neither waits. */
void attachment_tell(int fd, const char *key, const char *value);
/* Returns 1 for a message, 0 if there is none yet, and -1 once the other end is closed. */
int attachment_hear(int fd, struct strings *items);
