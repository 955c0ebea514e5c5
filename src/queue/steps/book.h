/* The steps of a running job: a folder that its steps' supervisors share, and the daemon reads.
 *
 * A step is an entry of items (base/items.h) that starts with `step`, its number. While it runs,
 * that is a file which its supervisor keeps locked. Afterwards it is a part of the log. */
#pragma once

#include "base/text.h"

#include <stdint.h>

struct book {
    char *folder;
    int lock;
    int seats;
    int bell;
    int own; /* the file of our step */
};

int book_open(const char *folder, struct book *book);
void book_close(struct book *book);

/* Bounds how many supervisors one job has, and their memory, which no limit of the job's covers.
 * Ours needs `bytes` of it. Fails with EAGAIN if there are too many. */
int book_take_seats(struct book *book, size_t bytes);
/* From then on `bell` hangs up when a step ends. */
void book_listen(struct book *book);

int book_lock(struct book *book);
void book_unlock(struct book *book);
/* These need the lock. The first returns the number that the next step will have. */
int64_t book_next_number(const struct book *book);
int book_add(struct book *book, const struct strings *entry);
/* Moves an entry to the log, as it is given here. */
void book_retire(struct book *book, const struct strings *entry);
/* Adds to the entry of our step. */
int book_amend(const struct book *book, const struct strings *items);

/* `is_supervised` is false for a step whose supervisor has died. */
typedef void book_visitor(struct strings *entry, bool is_supervised, void *context);
int book_each_running(const char *folder, book_visitor *visit, void *context);
char *book_log_path(const char *folder);
/* Makes the entry of a step whose end nobody has seen fit for the log. */
void book_mark_lost(struct strings *entry);
/* The bytes of an entry in the log. A torn one before it does it no harm. */
char *book_pack(const struct strings *entry, size_t *length);
