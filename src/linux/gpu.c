#include "linux/gpu.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#define NVIDIA_CARDS "/proc/driver/nvidia/gpus"

enum {
    NVIDIA_MAJOR = 195
};

static dev_t number_of(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 ? status.st_rdev : 0;
}

char *gpu_folder(const char *path)
{
    AUTO_STRINGS struct strings addresses = {0};
    dev_t number = number_of(path);

    /* NVIDIA's own nodes are not in /sys. */
    if (major(number) == NVIDIA_MAJOR)
        folder_list(NVIDIA_CARDS, true, &addresses);
    STRINGS_EACH (address, &addresses) {
        AUTO_FREE char *card = path_join(NVIDIA_CARDS, address);

        if (file_read_number(card, "information", "Device Minor:") == minor(number))
            return path_join("/sys/bus/pci/devices", address);
    }
    return text_format("/sys/dev/char/%u:%u/device", major(number), minor(number));
}

enum gpu_maker gpu_maker(const char *path)
{
    AUTO_FREE char *folder = gpu_folder(path);
    AUTO_FREE char *vendor = file_read_in(folder, "vendor");

    if (major(number_of(path)) == NVIDIA_MAJOR)
        return GPU_NVIDIA;
    if (text_equal(vendor, "0x1002\n"))
        return GPU_AMD;
    return text_equal(vendor, "0x8086\n") ? GPU_INTEL : GPU_OTHER;
}

/* A negative `maker` is any. */
static void add_matches(const char *pattern, int maker, struct strings *paths)
{
    glob_t matches;
    struct stat status;

    if (glob(pattern, 0, NULL, &matches) != 0)
        return;
    for (size_t i = 0; i < matches.gl_pathc; i++) {
        AUTO_FREE char *path = realpath(matches.gl_pathv[i], NULL);

        if (path && !strchr(path, ',') && stat(path, &status) == 0 &&
            (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode)) && !strings_contain(paths, path) &&
            (maker < 0 || (int)gpu_maker(path) == maker))
            strings_add(paths, TAKE(path));
    }
    globfree(&matches);
}

struct strings gpu_find(const struct strings *patterns)
{
    struct strings paths = {0};

    STRINGS_EACH (pattern, patterns)
        add_matches(pattern, -1, &paths);
    for (int maker = 0; maker < GPU_OTHER && !patterns->count && !paths.count; maker++)
        add_matches(maker == GPU_NVIDIA ? "/dev/nvidia[0-9]*" : "/dev/dri/renderD*", maker, &paths);
    return paths;
}

void gpu_add_nodes(const char *path, struct strings *nodes)
{
    AUTO_FREE char *folder = gpu_folder(path);
    AUTO_FREE char *pattern = path_join(folder, "drm/*/dev");
    struct stat status;
    glob_t matches;

    if (stat(path, &status) < 0)
        return;
    strings_add(nodes, text_format("%c %u:%u", S_ISBLK(status.st_mode) ? 'b' : 'c',
                                   major(status.st_rdev), minor(status.st_rdev)));
    if (S_ISBLK(status.st_mode) || glob(pattern, 0, NULL, &matches) != 0)
        return;
    for (size_t i = 0; i < matches.gl_pathc; i++) {
        AUTO_FREE char *number = file_read(matches.gl_pathv[i]);

        if (number)
            strings_add(nodes, text_format("c %.*s", (int)strcspn(number, "\n"), number));
    }
    globfree(&matches);
}
