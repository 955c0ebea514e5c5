#include "linux/sysv.h"

#include "base/file.h"
#include "base/memory.h"
#include "linux/process.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int list_active_users(struct strings *uids)
{
    AUTO_PIDS struct pids all = {0};

    if (process_list_all(&all) < 0)
        return -1;
    for (size_t i = 0; i < all.count; i++) {
        AUTO_FREE char *status = file_read_in(process_folder(all.items[i]).text, "status");
        const char *line = status ? strstr(status, "\nUid:\t") : NULL;
        const char *number = line ? line + strlen("\nUid:\t") : "";
        AUTO_FREE char *uid = text_copy_part(number, strcspn(number, "\t"));

        if (!strings_contain(uids, uid))
            strings_add(uids, TAKE(uid));
    }
    return 0;
}

/* The first line of each table names its columns. */
static const char *column(const struct strings *names, const struct strings *row, const char *name)
{
    for (size_t i = 0; i < names->count && i < row->count; i++)
        if (text_equal(names->items[i], name))
            return row->items[i];
    return "-1";
}

/* For a segment: none has it attached, and its maker and last user are gone. */
static bool is_forsaken(const struct strings *names, const struct strings *row)
{
    AUTO_FREE char *maker = text_format("/proc/%s", column(names, row, "cpid"));
    AUTO_FREE char *last = text_format("/proc/%s", column(names, row, "lpid"));

    return text_equal(column(names, row, "nattch"), "0") && access(maker, F_OK) < 0 &&
           access(last, F_OK) < 0;
}

int sysv_each_abandoned(void (*visit)(const struct sysv_object *object, void *context),
                        void *context)
{
    static const char *const kinds[][2] = {{"shm", "shmid"}, {"sem", "semid"}, {"msg", "msqid"}};
    AUTO_STRINGS struct strings active = {0};

    if (list_active_users(&active) < 0)
        return -1;
    for (size_t kind = 0; kind < LENGTH(kinds); kind++) {
        AUTO_FREE char *table = file_read_in("/proc/sysvipc", kinds[kind][0]);

        if (!table)
            return -1;

        AUTO_STRINGS struct strings lines = strings_split(table, "\n");
        AUTO_STRINGS struct strings names = strings_split(lines.count ? lines.items[0] : "", " ");

        for (size_t i = 1; i < lines.count; i++) {
            AUTO_STRINGS struct strings row = strings_split(lines.items[i], " ");
            const struct sysv_object object = {
                .kind = kinds[kind][0],
                .id = strtoll(column(&names, &row, kinds[kind][1]), NULL, 10),
                .uid = strtoll(column(&names, &row, "uid"), NULL, 10),
                .bytes = strtoll(column(&names, &row, "size"), NULL, 10),
            };

            if (object.uid != 0 && (!strings_contain(&active, column(&names, &row, "uid")) ||
                                    is_forsaken(&names, &row)))
                visit(&object, context);
        }
    }
    return 0;
}
