/* The scratch is a new file system on a logical volume of its own, thick or thin. Its tags say
 * whose it is, so it can be found without the label. */
#include "base/clock.h"
#include "base/memory.h"
#include "linux/event.h"
#include "linux/machine.h"
#include "linux/tool.h"
#include "record/record.h"
#include "resource/scratch/backend.h"
#include "resource/scratch/label.h"
#include "resource/scratch/volume.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PREFIX "jobcell-"
/* LVM would keep a copy of the group's layout from before each change, for a month. */
#define NO_ARCHIVE "--config=backup/archive=0"
#define QUERY_PATIENCE (30 * SECOND)

/* Not after the id, which may have a part that LVM reserves. */
static char *volume_name(const struct cell *cell)
{
    return text_format("%s/" PREFIX "%s", cell->scratch.volume_group, cell->generation);
}

static char *device_path(const struct cell *cell)
{
    AUTO_FREE char *volume = volume_name(cell);

    return text_format("/dev/%s", volume);
}

/* `tool` is lvs or vgs, and gives one line for each volume or group. */
static int query(const char *tool, const char *fields, const char *what, struct strings *lines)
{
    const char *const argv[] = {tool,        "--noheadings", "--nosuffix", "--units", "b",
                                "--options", fields,         what,         NULL};
    AUTO_FREE char *output = NULL;

    if (tool_run(&(struct tool){argv, QUERY_PATIENCE, &output}) < 0)
        return -1;
    *lines = strings_split(output, "\n");
    return 0;
}

/* From a line of a volume's name and tags. */
static char *tag_value(const char *line, const char *tag)
{
    AUTO_STRINGS struct strings words = strings_split(line, " ,");
    AUTO_FREE char *start = text_format("jobcell.%s=", tag);

    STRINGS_EACH (word, &words)
        if (text_after(word, start))
            return text_copy(text_after(word, start));
    return NULL;
}

static bool has_tag(const char *line, const char *tag, const char *value)
{
    AUTO_FREE char *found = tag_value(line, tag);

    return text_equal(found, value);
}

/* A tag may have few kinds of character, and a host name any, as in "(none)". */
static char *machine_tag(const char *machine)
{
    char *tag = text_copy(machine);

    for (char *at = tag; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '-')
            *at = '_';
    return tag;
}

static int probe(const struct cell *cell, const char *disk)
{
    (void)disk;
    if (!cell->scratch.volume_group)
        return fail("no VolumeGroup is configured");
    AUTO_FREE char *lvcreate = tool_find("lvcreate");
    return lvcreate ? volume_probe() : fail_advising("it is in lvm2");
}

/* The group's free space, or the size of its pool less what other people's volumes have in it. */
static int room(const struct cell *cell, int64_t *bytes)
{
    AUTO_STRINGS struct strings lines = {0};

    *bytes = 0;
    if (query(cell->scratch.thin_pool ? "lvs" : "vgs",
              cell->scratch.thin_pool ? "lv_size,lv_name,pool_lv,data_percent" : "vg_free",
              cell->scratch.volume_group, &lines) < 0)
        return -1;
    STRINGS_EACH (line, &lines) {
        AUTO_STRINGS struct strings words = strings_split(line, " ");
        int64_t size = strtoll(line, NULL, 10);

        if (!cell->scratch.thin_pool ||
            (words.count > 1 && text_equal(words.items[1], cell->scratch.thin_pool)))
            *bytes += size;
        else if (words.count == 4 && text_equal(words.items[2], cell->scratch.thin_pool) &&
                 !text_after(words.items[1], PREFIX))
            *bytes -= (int64_t)((double)size * strtod(words.items[3], NULL) / 100);
    }
    return 0;
}

static int64_t taken(const struct cell *cell)
{
    AUTO_FREE char *device = device_path(cell);

    return !cell->scratch.thin_pool && access(device, F_OK) == 0 ? cell->limits.scratch : 0;
}

static void add_option(struct strings *argv, const char *option, char *value)
{
    strings_add(argv, text_copy(option));
    strings_add(argv, value);
}

static int create(struct cell *cell)
{
    AUTO_STRINGS struct strings argv =
        strings_split("lvcreate --yes --wipesignatures y " NO_ARCHIVE, " ");
    AUTO_STRINGS struct strings others = {0};
    AUTO_FREE char *device = device_path(cell);
    AUTO_FREE char *machine = machine_tag(cell->machine);

    add_option(&argv, "--name", volume_name(cell));
    add_option(&argv, cell->scratch.thin_pool ? "--virtualsize" : "--size",
               text_format("%" PRId64 "k", cell->limits.scratch / KIB));
    if (cell->scratch.thin_pool)
        add_option(&argv, "--thinpool", text_copy(cell->scratch.thin_pool));
    add_option(&argv, "--addtag", text_copy("jobcell"));
    add_option(&argv, "--addtag", text_format("jobcell.id=%s", cell->id));
    add_option(&argv, "--addtag", text_format("jobcell.node=%s", cell->node));
    add_option(&argv, "--addtag", text_format("jobcell.machine=%s", machine));
    add_option(&argv, "--addtag", text_format("jobcell.boot=%s", cell->boot));
    if (cell_may_be_held(cell))
        add_option(
            &argv, "--addtag",
            text_format("jobcell.keep=%" PRId64 ":%" PRId64, cell->user.uid, cell->user.gid));
    strings_add(&argv, NULL);

    if (query("lvs", "lv_name", cell->scratch.volume_group, &others) < 0)
        return -1;
    cell->scratch.volume_begun = true;
    if (record_note(cell, &cell->scratch.volume_begun) < 0 ||
        label_note(cell, &cell->scratch.volume_begun) < 0 || label_sync(cell) < 0 ||
        volume_run_tool(cell, (const void *)argv.items, NULL) < 0)
        return -1;
    return volume_format(cell, device, false);
}

static int wake(struct cell *cell)
{
    AUTO_FREE char *volume = volume_name(cell);
    AUTO_FREE char *device = device_path(cell);

    if (access(device, F_OK) == 0)
        return 0;
    return volume_run_tool(cell, (const char *const[]){"lvchange", "--activate", "y", volume, NULL},
                           NULL);
}

static int mount_volume(const struct cell *cell, const char *path)
{
    AUTO_FREE char *device = device_path(cell);

    return volume_mount(device, path);
}

static dev_t device_number(const struct cell *cell)
{
    AUTO_FREE char *device = device_path(cell);
    struct stat status;

    return stat(device, &status) == 0 ? status.st_rdev : 0;
}

static bool is_mounted(const char *device)
{
    AUTO_CLOSE int fd = open(device, O_RDONLY | O_EXCL | O_CLOEXEC);

    return fd < 0 && errno == EBUSY;
}

static int remove_volume(struct cell *cell)
{
    AUTO_FREE char *volume = volume_name(cell);
    AUTO_FREE char *device = device_path(cell);
    AUTO_STRINGS struct strings lines = {0};

    for (struct retry retry = retry_until(clock_now() + 2 * SECOND); is_mounted(device);)
        if (!retry_wait(&retry))
            return fail_with(EBUSY, "its volume %s is still in use", volume);
    /* A group that was mistyped is no reason to be stuck; one whose disk is away is. */
    if (!cell->scratch.volume_begun)
        return 0;
    if (query("lvs", "lv_name,lv_tags", cell->scratch.volume_group, &lines) < 0)
        return -1;
    STRINGS_EACH (line, &lines)
        if (text_has_word(line, " ", strchr(volume, '/') + 1) && has_tag(line, "id", cell->id))
            return volume_run_tool(
                cell, (const char *const[]){"lvremove", "--yes", NO_ARCHIVE, volume, NULL}, NULL);
    return 0;
}

static struct cell *stray_from(const struct config *config, const char *line)
{
    const char *generation = text_after(line + strspn(line, " "), PREFIX);
    AUTO_FREE char *id = tag_value(line, "id");
    AUTO_FREE char *boot = tag_value(line, "boot");
    AUTO_FREE char *keeper = tag_value(line, "keep");
    AUTO_FREE char *machine = machine_tag(machine_name());

    /* One from this boot may be another installation's. */
    if (!generation || !id || !boot || text_equal(boot, machine_boot_id()) ||
        !has_tag(line, "node", config->node) || !has_tag(line, "machine", machine))
        return NULL;
    AUTO_FREE char *name = text_format("%s@%.*s", id, (int)strcspn(generation, " "), generation);
    struct cell *cell = label_imagine(config, name);
    if (!cell)
        return NULL;
    text_replace(&cell->scratch.backend, text_copy("lvm"));
    cell->scratch.volume_group = text_copy(config->volume_group);
    cell->scratch.volume_begun = true;
    if (keeper) {
        char *gid = NULL;

        cell->user.uid = strtoll(keeper, &gid, 10);
        cell->user.gid = strtoll(gid + (*gid == ':'), NULL, 10);
        cell->hold.armed = cell->hold.on_failure = true;
    }
    return cell;
}

static int each_stray(const struct config *config, void (*visit)(struct cell *cell, void *context),
                      void *context)
{
    AUTO_STRINGS struct strings lines = {0};

    if (!config->volume_group || geteuid() != 0)
        return 0;
    if (query("lvs", "lv_name,lv_tags", config->volume_group, &lines) < 0)
        return -1;
    STRINGS_EACH (line, &lines) {
        AUTO_CELL struct cell *cell = stray_from(config, line);

        if (cell)
            visit(cell, context);
    }
    return 0;
}

const struct backend lvm_backend = {
    .name = "lvm",
    .enforces_size = true,
    .smallest = SMALLEST_VOLUME,
    .probe = probe,
    .supply = SUPPLY_VOLUME_GROUP,
    .room = room,
    .taken = taken,
    .create = create,
    .remove = remove_volume,
    .mount = mount_volume,
    .wake = wake,
    .device = device_number,
    .each_stray = each_stray,
};
