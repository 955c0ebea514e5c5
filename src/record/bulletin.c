#include "record/bulletin.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/items.h"
#include "base/memory.h"
#include "linux/event.h"
#include "linux/lock.h"
#include "record/store.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum {
    VERSION = 1,
    PAGE = 4096
};

static char *path_of(const struct config *config)
{
    return text_format("%s/.bulletin-%s", config->state_dir, config->node);
}

static struct strings read_page(int fd)
{
    char page[PAGE + 1] = "";
    struct strings items = strings_split(pread(fd, page, PAGE, 0) > 0 ? page : "", "\n");

    if (items_number(&items, "version", 0) != VERSION)
        strings_free(&items);
    return items;
}

struct strings bulletin_read(const struct config *config)
{
    AUTO_FREE char *path = path_of(config);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

    return read_page(fd);
}

char *bulletin_fault(const struct config *config)
{
    AUTO_STRINGS struct strings items = bulletin_read(config);

    return text_copy_or_null(items_text(&items, BULLETIN_FAULT, NULL));
}

static int open_locked(const struct config *config)
{
    AUTO_FREE char *path = path_of(config);
    AUTO_CLOSE int fd = store_prepare(config) < 0 ? -1 : file_open_private(path, O_RDWR | O_CREAT);

    for (struct retry retry = retry_until(clock_now() + SECOND); fd >= 0 && lock_try(fd, 0) < 0;)
        if (!retry_wait(&retry))
            return -1;
    return TAKE_FD(fd);
}

static int write_page(int fd, const struct strings *old, const char *key, const char *value)
{
    AUTO_STRINGS struct strings items = {0};
    char page[PAGE];

    items_add_number(&items, "version", VERSION);
    STRINGS_EACH (item, old)
        if (!item_value(item, key) && !item_value(item, "version"))
            strings_add(&items, text_copy(item));
    items_add(&items, key, value);

    AUTO_FREE char *text = strings_join(&items, "\n");

    memset(page, '\n', sizeof page);
    memcpy(page, text, strnlen(text, sizeof page - 1));
    return file_write_all(fd, page, sizeof page);
}

static bool is_last_key(const struct strings *items, const char *key)
{
    return items->count == 2 && item_value(items->items[1], key);
}

/* With `counts`, the value is one more than before. The caller's error stays as it is. */
static void change(const struct config *config, const char *key, const char *value, bool counts)
{
    const struct error callers = *error_current();
    AUTO_CLOSE int fd = open_locked(config);
    AUTO_STRINGS struct strings old = read_page(fd);
    AUTO_FREE char *path = path_of(config);
    AUTO_FREE char *next = text_format("%" PRId64, items_number(&old, key, 0) + 1);

    if (fd >= 0 && !counts && !value && is_last_key(&old, key))
        unlink(path);
    else if (fd >= 0)
        write_page(fd, &old, key, counts ? next : value);
    *error_current() = callers;
}

void bulletin_set(const struct config *config, const char *key, const char *value)
{
    AUTO_STRINGS struct strings items = bulletin_read(config);
    AUTO_FREE char *line = value ? text_printable(value) : NULL;

    if (!text_equal(items_text(&items, key, NULL), line))
        change(config, key, line, false);
}

void bulletin_set_number(const struct config *config, const char *key, int64_t value)
{
    AUTO_FREE char *text = value ? text_format("%" PRId64, value) : NULL;

    bulletin_set(config, key, text);
}

void bulletin_count(const struct config *config, const char *key)
{
    change(config, key, NULL, true);
}
