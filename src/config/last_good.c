#include "config/last_good.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "linux/errand.h"
#include "linux/trust.h"

static char *heading_of(const struct last_good *last)
{
    return text_format("version=1\nsource=%s\n", last->source);
}

struct last_good last_good_read(const struct config *config, const struct site *site,
                                const char *source)
{
    AUTO_FREE char *name = text_format(".last-good-%s", config->node);
    struct last_good last = {.source = source};

    if (site->settings)
        last.path = site_path(name);
    else if (config->data_dir)
        last.path = path_join(config->data_dir, name);

    AUTO_FREE char *heading = heading_of(&last);
    AUTO_FREE char *text = last.path && trust_path(last.path) == 0 ? file_read(last.path) : NULL;
    const char *lines = text ? text_after(text, heading) : NULL;

    last.exists = lines;
    last.assignments = strings_split(lines ? lines : "", "\n");
    return last;
}

bool last_good_matches(const struct last_good *last, const struct config *config)
{
    AUTO_FREE char *old = strings_join(&last->assignments, "\n");
    AUTO_FREE char *new = strings_join(&config->assignments, "\n");

    return last->exists && text_equal(old, new);
}

static int write_copy(const void *context, progress_count *progress)
{
    const char *const *path_and_text = context;
    AUTO_FREE char *folder = path_parent(path_and_text[0]);

    (void)progress;
    return trust_make_folder(folder, 0755) < 0 ? -1
                                               : file_replace(path_and_text[0], path_and_text[1]);
}

int last_good_replace(const struct last_good *last, const struct config *config)
{
    if (!last->path)
        return 0;

    AUTO_FREE char *heading = heading_of(last);
    AUTO_FREE char *lines = strings_join(&config->assignments, "\n");
    AUTO_FREE char *text = text_format("%s%s\n", heading, lines);

    const char *const path_and_text[] = {last->path, text};

    return errand_run(&(struct errand){last->path, write_copy, path_and_text, SECOND});
}

void last_good_free(struct last_good *last)
{
    free_pointer(&last->path);
    strings_free(&last->assignments);
}
