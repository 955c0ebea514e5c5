#include "queue/steps/book.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/path.h"
#include "linux/lock.h"

#include <ctype.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define SEATS 1024
#define BYTES_PER_SEAT (1 << 20)
#define LARGEST_ENTRY (64 << 10)

static int open_in(const char *folder, const char *name, int flags)
{
    AUTO_FREE char *path = path_join(folder, name);
    int fd = file_open_private(path, flags);

    return fd < 0 ? fail_errno("cannot open %s", path) : fd;
}

int book_open(const char *folder, struct book *book)
{
    AUTO_FREE char *bell = path_join(folder, "bell");

    *book = (struct book){text_copy(folder), open_in(folder, "lock", O_RDWR | O_CREAT), -1, -1, -1};
    mkfifo(bell, 0600);
    return book->lock < 0 ? -1 : 0;
}

void book_close(struct book *book)
{
    free_pointer(&book->folder);
    close_fd(&book->lock);
    close_fd(&book->seats);
    close_fd(&book->bell);
    close_fd(&book->own);
}

/* On a file of their own: over NFS, flock and these would be one kind of lock. */
int book_take_seats(struct book *book, size_t bytes)
{
    size_t needed = 1 + bytes / BYTES_PER_SEAT;

    book->seats = open_in(book->folder, "seats", O_RDWR | O_CREAT);
    if (book->seats < 0)
        return -1;
    for (int seat = 0; seat < SEATS; seat++) {
        if (lock_try(book->seats, (getpid() + seat) % SEATS) == 0)
            needed--;
        else if (error_code() != EAGAIN)
            return -1;
        if (!needed)
            return 0;
    }
    return fail_with(EAGAIN, "too many of the job's steps run or wait at once");
}

/* Every reader of a FIFO sees it hang up when a writer has come and gone. */
void book_listen(struct book *book)
{
    close_fd(&book->bell);
    book->bell = open_in(book->folder, "bell", O_RDONLY | O_NONBLOCK);
}

static void ring(const struct book *book)
{
    AUTO_CLOSE int bell = open_in(book->folder, "bell", O_WRONLY | O_NONBLOCK);

    (void)bell;
}

int book_lock(struct book *book)
{
    return TEMP_FAILURE_RETRY(flock(book->lock, LOCK_EX)) < 0
               ? fail_errno("cannot lock %s", book->folder)
               : 0;
}

void book_unlock(struct book *book)
{
    flock(book->lock, LOCK_UN);
}

/* The count is the size of the lock's file, which takes no room and cannot be torn. */
int64_t book_next_number(const struct book *book)
{
    struct stat status;

    return fstat(book->lock, &status) < 0 ? fail_errno("cannot read %s", book->folder)
                                          : status.st_size;
}

char *book_pack(const struct strings *entry, size_t *length)
{
    AUTO_STRINGS struct strings items = {0};

    strings_add(&items, text_copy(""));
    STRINGS_EACH (item, entry)
        strings_add(&items, text_copy(item));
    return items_pack(&items, length);
}

static int append(int fd, const struct strings *items)
{
    size_t length = 0;
    AUTO_FREE char *bytes = book_pack(items, &length);

    return file_write_all(fd, bytes, length);
}

static void remove_file(const struct book *book, const struct strings *entry)
{
    AUTO_FREE char *path = path_join(book->folder, items_text(entry, "step", "none"));

    unlink(path);
}

int book_add(struct book *book, const struct strings *entry)
{
    book->own = open_in(book->folder, items_text(entry, "step", ""),
                        O_WRONLY | O_CREAT | O_TRUNC | O_APPEND);
    if (book->own >= 0 && lock_try(book->own, 0) == 0 && append(book->own, entry) == 0) {
        if (ftruncate(book->lock, items_number(entry, "step", 0) + 1) == 0)
            return 0;
        error_set_errno("cannot count the step in %s", book->folder);
    }
    remove_file(book, entry);
    close_fd(&book->own);
    return -1;
}

int book_amend(const struct book *book, const struct strings *items)
{
    return append(book->own, items);
}

char *book_log_path(const char *folder)
{
    return path_join(folder, "log");
}

/* On a full disk the step is forgotten, and others can have its share all the same. */
void book_retire(struct book *book, const struct strings *entry)
{
    AUTO_CLOSE int log = open_in(book->folder, "log", O_WRONLY | O_CREAT | O_APPEND);

    if (log >= 0)
        append(log, entry);
    remove_file(book, entry);
    ring(book);
}

void book_mark_lost(struct strings *entry)
{
    items_add(entry, "state", "CANCELLED");
    items_add_number(entry, "ended", clock_calendar());
}

static int visit_file(const char *folder, const char *name, book_visitor *visit, void *context)
{
    AUTO_CLOSE int fd = open_in(folder, name, O_RDONLY);
    size_t length = 0;

    if (fd < 0)
        return error_code() == ENOENT ? 0 : -1;

    bool is_supervised = lock_is_taken(fd, 0);
    AUTO_FREE char *bytes = file_read_fd(fd, name, LARGEST_ENTRY, &length);

    if (!bytes)
        return -1;

    AUTO_STRINGS struct strings entry = items_unpack(bytes, length);

    if (items_text(&entry, "step", NULL))
        visit(&entry, is_supervised, context);
    return 0;
}

int book_each_running(const char *folder, book_visitor *visit, void *context)
{
    AUTO_STRINGS struct strings names = {0};

    if (folder_list(folder, false, &names) < 0)
        return -1;
    strings_sort(&names);
    STRINGS_EACH (name, &names)
        if (isdigit((unsigned char)*name) && visit_file(folder, name, visit, context) < 0)
            return -1;
    return 0;
}
