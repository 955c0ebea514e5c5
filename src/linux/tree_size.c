#include "linux/tree_size.h"

#include "base/memory.h"
#include "base/text.h"

#include <errno.h>
#include <fts.h>
#include <sys/stat.h>

int tree_measure(const char *path, struct tree_size *size, progress_count *progress)
{
    AUTO_FREE char *top = text_copy(path);
    FTS *walk = fts_open((char *[]){top, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_XDEV, NULL);
    int code = 0;

    if (!walk)
        return fail_errno("cannot measure %s", path);
    for (const FTSENT *entry = NULL; (entry = fts_read(walk)); ++*progress) {
        const struct stat *status = entry->fts_statp;

        if (entry->fts_info == FTS_NS || entry->fts_info == FTS_ERR || entry->fts_info == FTS_DNR) {
            code = entry->fts_errno;
        } else if (entry->fts_info == FTS_F) {
            /* Each of a file's names counts for its share. */
            int64_t names = status->st_nlink ? (int64_t)status->st_nlink : 1;
            size->bytes += status->st_size / names;
            size->allocated += status->st_blocks * 512 / names;
        } else if (entry->fts_info != FTS_DP) {
            size->allocated += status->st_blocks * 512;
        }
    }
    code = errno ? errno : code;
    fts_close(walk);
    errno = code;
    return code ? fail_errno("cannot measure %s", path) : 0;
}
