#include "linux/gpu.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"

#include <ctype.h>
#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define NVIDIA_NODE "/dev/nvidia"
#define NVIDIA_CARDS "/proc/driver/nvidia/gpus"
#define RENDER_NODES "/dev/dri/renderD*"
#define AMD_AGENTS "/sys/class/kfd/kfd/topology/nodes"

enum {
    NVIDIA_MAJOR = 195,
    ANY_MAKER = -1
};

/* 0 if there is none. NVIDIA's driver makes no nodes, so one may not be there yet. */
static dev_t number_of(const char *path)
{
    const char *digits = text_after(path, NVIDIA_NODE);
    struct stat status;

    if (stat(path, &status) == 0)
        return status.st_rdev;
    return digits ? makedev(NVIDIA_MAJOR, (unsigned)strtoul(digits, NULL, 10)) : 0;
}

static int64_t minor_of_card(const char *address)
{
    AUTO_FREE char *card = path_join(NVIDIA_CARDS, address);

    return file_read_number(card, "information", "Device Minor:");
}

/* NULL unless NVIDIA's driver lists it. */
static char *address_of_card(dev_t number)
{
    AUTO_STRINGS struct strings addresses = {0};

    if (major(number) == NVIDIA_MAJOR)
        folder_list(NVIDIA_CARDS, true, &addresses);
    STRINGS_EACH (address, &addresses)
        if (minor_of_card(address) == minor(number))
            return text_copy(address);
    return NULL;
}

char *gpu_folder(const char *path)
{
    dev_t number = number_of(path);
    /* NVIDIA's own nodes are not in /sys. */
    AUTO_FREE char *address = address_of_card(number);

    if (address)
        return path_join("/sys/bus/pci/devices", address);
    return text_format("/sys/dev/char/%u:%u/device", major(number), minor(number));
}

/* A part of an MI300 is a device with no vendor. */
static bool is_amd_partition(const char *path)
{
    AUTO_FREE char *folder = gpu_folder(path);
    AUTO_FREE char *real = realpath(folder, NULL);

    return real && text_after(path_name(real), "amdgpu_xcp");
}

enum gpu_maker gpu_maker(const char *path)
{
    if (major(number_of(path)) == NVIDIA_MAJOR)
        return GPU_NVIDIA;

    AUTO_FREE char *folder = gpu_folder(path);
    AUTO_FREE char *vendor = file_read_in(folder, "vendor");

    if (text_equal(vendor, "0x1002\n") || (!vendor && is_amd_partition(path)))
        return GPU_AMD;
    return text_equal(vendor, "0x8086\n") ? GPU_INTEL : GPU_OTHER;
}

char *gpu_model(const char *path)
{
    AUTO_FREE char *address = address_of_card(number_of(path));
    AUTO_FREE char *folder = address ? path_join(NVIDIA_CARDS, address) : gpu_folder(path);
    AUTO_FREE char *text = file_read_in(folder, address ? "information" : "product_name");
    const char *model = text && address ? text_after(text, "Model:") : text;

    if (!model)
        return NULL;
    model += strspn(model, " \t");
    return *model && *model != '\n' ? text_copy_part(model, strcspn(model, "\n")) : NULL;
}

static void add_matches(const char *pattern, int maker, struct strings *paths)
{
    AUTO_STRINGS struct strings names = {0};
    glob_t matches;
    struct stat status;

    if (glob(pattern, GLOB_NOSORT, NULL, &matches) != 0)
        return;
    for (size_t i = 0; i < matches.gl_pathc; i++)
        strings_add(&names, text_copy(matches.gl_pathv[i]));
    globfree(&matches);
    strings_sort(&names);
    STRINGS_EACH (name, &names) {
        AUTO_FREE char *path = realpath(name, NULL);

        if (path && !strchr(path, ',') && stat(path, &status) == 0 &&
            (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode)) && !strings_contain(paths, path) &&
            (maker == ANY_MAKER || (int)gpu_maker(path) == maker))
            strings_add(paths, TAKE(path));
    }
}

/* A card has nodes for all the partitions that it could have. */
static bool is_unused_partition(const char *path)
{
    AUTO_STRINGS struct strings agents = {0};

    if (!is_amd_partition(path) || folder_list(AMD_AGENTS, true, &agents) < 0)
        return false;
    STRINGS_EACH (agent, &agents) {
        AUTO_FREE char *folder = path_join(AMD_AGENTS, agent);

        if (file_read_number(folder, "properties", "drm_render_minor") == minor(number_of(path)))
            return false;
    }
    return true;
}

/* In the order of their nodes. */
static struct strings find_of_maker(enum gpu_maker maker)
{
    AUTO_STRINGS struct strings all = {0};
    struct strings paths = {0};

    add_matches(maker == GPU_NVIDIA ? NVIDIA_NODE "[0-9]*" : RENDER_NODES, (int)maker, &all);
    STRINGS_EACH (path, &all)
        if (maker != GPU_AMD || !is_unused_partition(path))
            strings_add(&paths, text_copy(path));
    return paths;
}

/* An AMD processor's own graphics have no memory of their own, and Intel's have a fixed address. */
static bool seems_built_in(const char *path)
{
    AUTO_FREE char *folder = gpu_folder(path);
    AUTO_FREE char *real = realpath(folder, NULL);
    AUTO_FREE char *memory = file_read_in(folder, "mem_info_vram_vendor");

    if (gpu_maker(path) == GPU_INTEL)
        return real && text_equal(path_name(real), "0000:00:02.0");
    return gpu_maker(path) == GPU_AMD && (!memory || text_after(memory, "unknown"));
}

static struct strings find_cards(enum gpu_maker maker)
{
    AUTO_STRINGS struct strings all = find_of_maker(maker);
    struct strings cards = {0};
    bool has_card = false;

    STRINGS_EACH (path, &all)
        has_card |= !seems_built_in(path);
    STRINGS_EACH (path, &all)
        if (!has_card || !seems_built_in(path) || is_amd_partition(path))
            strings_add(&cards, text_copy(path));
    return cards;
}

/* Also those that have no node yet. */
static void add_nvidia_cards(struct strings *paths)
{
    AUTO_STRINGS struct strings addresses = {0};

    folder_list(NVIDIA_CARDS, true, &addresses);
    STRINGS_EACH (address, &addresses) {
        int64_t number = minor_of_card(address);
        AUTO_FREE char *path = text_format(NVIDIA_NODE "%" PRId64, number);

        if (number >= 0 && !strings_contain(paths, path))
            strings_add(paths, TAKE(path));
    }
}

struct strings gpu_find(const struct strings *patterns)
{
    struct strings paths = {0};

    STRINGS_EACH (pattern, patterns)
        add_matches(pattern, ANY_MAKER, &paths);
    if (patterns->count)
        return paths;
    paths = find_cards(GPU_NVIDIA);

    AUTO_STRINGS struct strings to_come = {0};

    if (!paths.count)
        add_nvidia_cards(&to_come);
    for (enum gpu_maker maker = GPU_AMD; maker < GPU_OTHER; maker++)
        if (!paths.count && !to_come.count)
            paths = find_cards(maker);
    return paths;
}

struct strings gpu_find_others(const struct strings *pool)
{
    AUTO_STRINGS struct strings patterns = {0};
    AUTO_STRINGS struct strings all = {0};
    struct strings others = {0};

    add_matches(NVIDIA_NODE "[0-9]*", GPU_NVIDIA, &all);
    add_matches(RENDER_NODES, GPU_AMD, &all);
    add_matches(RENDER_NODES, GPU_INTEL, &all);
    add_nvidia_cards(&all);
    STRINGS_EACH (path, pool) {
        size_t stem = strlen(path);

        while (isdigit((unsigned char)path[stem - 1]))
            stem--;

        AUTO_FREE char *pattern = text_format("%.*s[0-9]*", (int)stem, path);

        if (path[stem] && !strings_contain(&patterns, pattern))
            strings_add(&patterns, TAKE(pattern));
    }
    STRINGS_EACH (pattern, &patterns)
        add_matches(pattern, ANY_MAKER, &all);
    STRINGS_EACH (path, &all)
        if (!strings_contain(pool, path))
            strings_add(&others, text_copy(path));
    return others;
}

int64_t gpu_number(const char *path)
{
    enum gpu_maker maker = gpu_maker(path);
    AUTO_FREE char *address = address_of_card(number_of(path));
    AUTO_STRINGS struct strings all = {0};
    int64_t number = 0;

    if (address) {
        folder_list(NVIDIA_CARDS, true, &all);
        STRINGS_EACH (other, &all)
            number += strcmp(other, address) < 0;
        return number;
    }
    /* The other drivers make their nodes in the order in which they number them. */
    if (maker != GPU_OTHER)
        all = find_of_maker(maker);
    STRINGS_EACH (other, &all) {
        if (number_of(other) == number_of(path))
            return number;
        number++;
    }
    return -1;
}

void gpu_add_nodes(const char *path, struct strings *nodes)
{
    AUTO_FREE char *folder = gpu_folder(path);
    AUTO_FREE char *pattern = path_join(folder, "drm/*/dev");
    dev_t number = number_of(path);
    struct stat status;
    bool is_block = stat(path, &status) == 0 && S_ISBLK(status.st_mode);
    glob_t matches;

    if (!number)
        return;
    strings_add(nodes, text_format("%c %u:%u", is_block ? 'b' : 'c', major(number), minor(number)));
    if (is_block || glob(pattern, 0, NULL, &matches) != 0)
        return;
    for (size_t i = 0; i < matches.gl_pathc; i++) {
        AUTO_FREE char *text = file_read(matches.gl_pathv[i]);

        if (text)
            strings_add(nodes, text_format("c %.*s", (int)strcspn(text, "\n"), text));
    }
    globfree(&matches);
}

bool gpu_is_closed(const char *path)
{
    return access(path, R_OK) < 0 && errno == EPERM;
}
