#include "config/dir_conf.h"

#include "base/items.h"
#include "base/memory.h"
#include "config/value.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

/* What tmpfs(5) lists. */
#define TMPFS_OPTIONS "size nr_blocks nr_inodes mode uid gid huge mpol noswap inode32 inode64"

static unsigned long flag_of(const char *option)
{
    static const struct {
        const char *name;
        unsigned long flag;
    } flags[] = {
        {"noatime", MS_NOATIME}, {"nodev", MS_NODEV},   {"nodiratime", MS_NODIRATIME},
        {"noexec", MS_NOEXEC},   {"nosuid", MS_NOSUID}, {"relatime", MS_RELATIME},
        {"ro", MS_RDONLY},
    };

    for (size_t i = 0; i < LENGTH(flags); i++)
        if (strcasecmp(option, flags[i].name) == 0)
            return flags[i].flag;
    return 0;
}

bool dir_conf_is_flag(const char *option)
{
    return flag_of(option);
}

static int parse_path(const char *text, char **path)
{
    return setting_assign(&(struct setting){.type = VALUE_PATH}, path, text);
}

static bool is_kernel_size(const char *text)
{
    const char *unit = text + strspn(text, "0123456789");

    return unit > text && (!*unit || (!unit[1] && strchr("kKmMgGtT%", *unit)));
}

static int take_option(const char *option, struct dir_conf *conf, struct strings *for_tmpfs)
{
    AUTO_FREE char *name = text_copy_part(option, strcspn(option, "="));
    const char *rest = option + strlen(name);

    if (flag_of(option))
        conf->flags |= flag_of(option);
    else if (strcasecmp(option, "tmpfs") == 0)
        conf->is_tmpfs = true;
    else if (strcasecmp(name, "base") == 0)
        return parse_path(rest + (*rest == '='), &conf->base) < 0 ? fail_in("base") : 0;
    else if (text_equal(name, "size") && !is_kernel_size(rest + (*rest == '=')))
        return fail("'%.60s' is not a size such as size=8g or size=50%%", option);
    else if (text_has_word(TMPFS_OPTIONS, " ", name))
        strings_add(for_tmpfs, text_copy(option));
    else
        return fail("there is no mount option '%.60s'", option);
    return 0;
}

int dir_conf_parse(const char *text, struct dir_conf *conf)
{
    AUTO_FREE char *path = text_copy_part(text, strcspn(text, ":"));
    const char *rest = text + strlen(path);
    AUTO_STRINGS struct strings options = strings_split(rest + (*rest == ':'), ",");
    AUTO_STRINGS struct strings for_tmpfs = {0};

    if (parse_path(path, &conf->path) < 0)
        return -1;
    conf->is_tmpfs = text_equal(conf->path, "/dev/shm");
    STRINGS_EACH (option, &options)
        if (take_option(option, conf, &for_tmpfs) < 0)
            return -1;
    if (conf->is_tmpfs && conf->base)
        return fail("%s is a tmpfs, and so can have no base", conf->path);
    if (!for_tmpfs.count)
        return 0;
    conf->tmpfs_options = strings_join(&for_tmpfs, ",");
    return conf->is_tmpfs ? 0 : fail("%s needs the option tmpfs", for_tmpfs.items[0]);
}

int dir_conf_check(const char *text)
{
    AUTO_DIR_CONF struct dir_conf conf = {0};

    return dir_conf_parse(text, &conf);
}

/* As the kernel reads it: bytes, a number with a unit, or a share of the memory. */
int64_t dir_conf_size(const struct dir_conf *conf)
{
    static const char units[] = "kmgt";
    AUTO_STRINGS struct strings options =
        strings_split(conf->tmpfs_options ? conf->tmpfs_options : "", ",");
    char *end = NULL;
    double size = strtod(items_text(&options, "size", "0"), &end);
    const char *unit = *end ? strchr(units, tolower((unsigned char)*end)) : NULL;

    if (*end == '%')
        size *= (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE) / 100;
    else if (unit)
        size *= (double)(1LL << (10 * (unit - units + 1)));
    return size > 0 && size < (double)INT64_MAX ? (int64_t)size : 0;
}

struct dir_conf dir_conf_find(const struct strings *texts, const char *path)
{
    for (size_t i = texts->count; i-- > 0;) {
        struct dir_conf conf = {0};

        if (dir_conf_parse(texts->items[i], &conf) == 0 && text_equal(conf.path, path))
            return conf;
        dir_conf_free(&conf);
    }
    return (struct dir_conf){0};
}

void dir_conf_free(struct dir_conf *conf)
{
    free_pointer(&conf->path);
    free_pointer(&conf->base);
    free_pointer(&conf->tmpfs_options);
}
