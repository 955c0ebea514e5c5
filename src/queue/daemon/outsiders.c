#include "queue/daemon/outsiders.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/items.h"
#include "base/memory.h"
#include "job/start.h"
#include "linux/threads.h"
#include "queue/daemon/daemon.h"
#include "queue/wire.h"
#include "record/store.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* These keep every GPU open and compute nothing. The kernel cuts a name to 15 letters. */
#define WATCHERS                                                                                   \
    "nvidia-persiste,nvidia-smi,nvidia-powerd,nv-fabricmanage,nv-hostengine,dcgm-exporter,"        \
    "nvidia_gpu_expo,nvtop,nvitop,gpustat,btop,rocm-smi,amd-smi,xpu-smi,Xorg,Xwayland,"            \
    "gnome-shell,kwin_wayland,jobcell-metrics"

/* A search that takes longer is followed by a rest, so that it gets a twentieth of our time. */
#define QUICK_SEARCH (SECOND / 50)
#define REST_FACTOR 20
#define LONGEST_REST (20 * SECOND)
/* A search goes on in the next round after this long, so that clients are answered meanwhile. */
#define SLICE (SECOND / 10)

/* By its name alone, since reading every job's record would slow each round. */
static bool is_ours(const struct daemon *daemon, const char *name)
{
    char *end = NULL;
    int64_t id = strtoll(name, &end, 10);

    for (size_t i = 0; (!*end || *end == '@') && i < daemon->run_count; i++)
        if (daemon->runs[i].job.id == id)
            return true;
    return false;
}

void outsiders_find_cells(struct daemon *daemon)
{
    struct outsiders *outsiders = &daemon->outsiders;
    AUTO_STRINGS struct strings names = {0};

    /* With no answer, they have what they had. */
    if (store_list(daemon->config, NULL, &names) < 0)
        return;
    strings_free(&outsiders->cells);
    CPU_ZERO(&outsiders->cores);
    STRINGS_EACH (name, &names) {
        AUTO_CELL struct cell *cell = NULL;

        if (is_ours(daemon, name) || store_open(daemon->config, name, &cell) < 0 ||
            job_was_started_in(cell))
            continue;

        AUTO_STRINGS struct strings gpus =
            strings_split(cell->slots.gpus ? cell->slots.gpus : "", ",");
        cpu_set_t cores = cpus_parse(cell->slots.cores);

        CPU_OR(&outsiders->cores, &outsiders->cores, &cores);
        STRINGS_EACH (gpu, &gpus)
            strings_add(&outsiders->cells, text_format("%s=cell %s", gpu, cell->id));
    }
}

static bool is_any_jobs(const struct daemon *daemon, const char *path)
{
    EACH_RUN (run, daemon)
        if (!run->is_over && run->job.gpu_paths && text_has_word(run->job.gpu_paths, ",", path))
            return true;
    return false;
}

static bool only_watches(const struct config *config, const char *command)
{
    AUTO_STRINGS struct strings more =
        strings_split(config->gpu_watchers ? config->gpu_watchers : "", ",");

    STRINGS_EACH (name, &more)
        if (strncmp(name, command, 15) == 0)
            return true;
    return text_has_word(WATCHERS, ",", command);
}

/* Where no fence stops it, a job's driver opens GPUs that the job does not use. */
static bool is_in_unfenced_job(const struct daemon *daemon, pid_t pid)
{
    AUTO_FREE char *path = text_format("/proc/%d/environ", pid);
    AUTO_CLOSE int fd = daemon->machine.enforces_gpus ? -1 : open(path, O_RDONLY | O_CLOEXEC);
    size_t length = 0;
    AUTO_FREE char *bytes = fd < 0 ? NULL : file_read_fd(fd, path, 4 << 20, &length);
    AUTO_STRINGS struct strings variables = items_unpack(bytes ? bytes : "", bytes ? length : 0);

    return text_equal(items_text(&variables, QUEUE_VARIABLE, NULL), daemon->config->state_dir);
}

/* NULL for one that does not count. */
static char *describe_process(const struct daemon *daemon, pid_t pid)
{
    AUTO_USER struct user user = {0};
    struct process_status status;
    struct stat folder;

    if (process_status(pid, &status) < 0 || only_watches(daemon->config, status.command) ||
        is_in_unfenced_job(daemon, pid) || stat(process_folder(pid).text, &folder) < 0 ||
        user_of_uid(folder.st_uid, &user) < 0)
        return NULL;
    return text_format("%s of %s (pid %d)", status.command, user.name, pid);
}

/* By the names of its files: to ask for their device numbers could hang on a user's file. */
static void search_process(const struct daemon *daemon, pid_t pid, struct search *search)
{
    AUTO_STRINGS struct strings files = process_open_files(pid);

    STRINGS_EACH (path, &search->gpus) {
        if (!strings_contain(&files, path) || items_text(&search->found, path, NULL))
            continue;

        AUTO_FREE char *who = describe_process(daemon, pid);

        items_add(&search->found, path, who);
    }
}

static struct strings idle_gpus(const struct daemon *daemon)
{
    struct strings idle = {0};

    STRINGS_EACH (path, &daemon->gpus.paths)
        if (!is_any_jobs(daemon, path) && !items_text(&daemon->outsiders.cells, path, NULL))
            strings_add(&idle, text_copy(path));
    return idle;
}

static void search_free(struct search *search)
{
    strings_free(&search->gpus);
    strings_free(&search->found);
    pids_free(&search->pids);
    *search = (struct search){0};
}

void outsiders_begin_search(struct daemon *daemon)
{
    struct search *search = &daemon->outsiders.search;

    if (search->is_under_way)
        return;
    search->is_under_way = true;
    search->gpus = idle_gpus(daemon);
}

static void end_search(struct daemon *daemon)
{
    struct outsiders *outsiders = &daemon->outsiders;
    struct search *search = &outsiders->search;
    AUTO_STRINGS struct strings idle = idle_gpus(daemon);
    int64_t rest = search->took > QUICK_SEARCH ? REST_FACTOR * search->took : 0;

    /* A job may have left one since the search began. */
    outsiders->are_all_known = true;
    STRINGS_EACH (path, &idle)
        outsiders->are_all_known &= strings_contain(&search->gpus, path);
    strings_free(&outsiders->processes);
    outsiders->processes = strings_copy(&search->found);
    outsiders->next_search = clock_now() + MIN(rest, LONGEST_REST);
    search_free(search);
}

static void search_for_a_slice(struct daemon *daemon)
{
    struct search *search = &daemon->outsiders.search;
    int64_t begun = clock_now();

    if (!search->done && search->gpus.count)
        process_list_all(&search->pids);
    while (search->done < search->pids.count) {
        search_process(daemon, search->pids.items[search->done++], search);
        if (clock_now() >= begun + SLICE)
            break;
    }
    search->took += clock_now() - begun;
    if (search->done < search->pids.count)
        daemon->has_news = true;
    else
        end_search(daemon);
}

void outsiders_attend(struct daemon *daemon)
{
    outsiders_find_cells(daemon);
    daemon->outsiders.are_all_known = false;
    if (daemon->outsiders.search.is_under_way)
        search_for_a_slice(daemon);
}

void outsiders_find_processes(struct daemon *daemon)
{
    if (daemon->outsiders.search.is_under_way || clock_now() < daemon->outsiders.next_search)
        return;
    outsiders_begin_search(daemon);
    search_for_a_slice(daemon);
}

void outsiders_free(struct outsiders *outsiders)
{
    strings_free(&outsiders->cells);
    strings_free(&outsiders->processes);
    search_free(&outsiders->search);
}

const char *outsiders_on_gpu(const struct outsiders *outsiders, const char *path)
{
    return items_text(&outsiders->cells, path, items_text(&outsiders->processes, path, NULL));
}

struct strings outsiders_gpus(const struct daemon *daemon)
{
    struct strings numbers = {0};

    for (size_t gpu = 0; gpu < daemon->gpus.paths.count; gpu++) {
        const char *path = daemon->gpus.paths.items[gpu];

        if (outsiders_on_gpu(&daemon->outsiders, path) && !is_any_jobs(daemon, path))
            strings_add(&numbers, text_format("%zu", gpu));
    }
    return numbers;
}

bool outsiders_have_any(const struct outsiders *outsiders)
{
    return CPU_COUNT(&outsiders->cores) || outsiders->cells.count || outsiders->processes.count;
}
