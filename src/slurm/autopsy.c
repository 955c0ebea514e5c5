#include "slurm/autopsy.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/path.h"
#include "linux/errand.h"
#include "linux/trust.h"
#include "slurm/vitals.h"

#include <inttypes.h>
#include <unistd.h>

enum {
    MOST_KEPT = 200
};

struct autopsy {
    const char *folder;
    const char *path;
    const char *text;
};

static int store(const void *context, progress_count *progress)
{
    const struct autopsy *autopsy = context;
    AUTO_STRINGS struct strings names = {0};
    AUTO_FREE char *node = path_parent(autopsy->folder);

    (void)progress;
    if (trust_make_folder(node, 0700) < 0 || trust_make_folder(autopsy->folder, 0700) < 0 ||
        folder_list(autopsy->folder, false, &names) < 0)
        return -1;
    strings_sort(&names);
    for (size_t i = 0; i + MOST_KEPT <= names.count; i++) {
        AUTO_FREE char *oldest = path_join(autopsy->folder, names.items[i]);

        unlink(oldest);
    }
    return file_replace(autopsy->path, autopsy->text);
}

void autopsy_keep(const struct config *config, const struct stepd *stepd, const char *problem)
{
    int64_t now = clock_calendar();
    AUTO_FREE char *vitals = vitals_describe(stepd);
    AUTO_FREE char *text = text_format("version 1\n%s on node %s: %s\n\n%s", clock_format(now).text,
                                       config->node, problem, vitals);
    AUTO_FREE char *folder = text_format("%s/%s/hung-steps", config->data_dir, config->node);
    AUTO_FREE char *path = text_format("%s/%" PRId64 "-%s.txt", folder, now / SECOND, stepd->name);
    const struct autopsy autopsy = {folder, path, text};

    if (errand_run(&(struct errand){path, store, &autopsy, config->kill_timeout}) == 0) {
        log_line("step %s: its threads and tasks are described in %s", stepd->name, path);
        return;
    }

    AUTO_STRINGS struct strings lines = strings_split(text, "\n");

    STRINGS_EACH (line, &lines)
        log_line("step %s: %s", stepd->name, line);
}
