#include "job/start.h"

#include "base/file.h"
#include "base/items.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/units.h"
#include "cell/accounting/report.h"
#include "cell/fault.h"
#include "cell/supervisor/front.h"
#include "job/attachment.h"
#include "job/farewell.h"
#include "linux/rlimits.h"
#include "linux/terminal.h"
#include "resource/namespace/namespace.h"
#include "resource/namespace/view.h"
#include "resource/slots/slots.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#define MARK "queued"
#define LABEL "queued_as"
#define FOLLOWS_TIMING "queued_follows_timing"

static int redirect(const struct spec *spec, int target, const char *given, int flags)
{
    const char *path = given ? given : "/dev/null";
    AUTO_CLOSE int fd = spec->speaks_slurm ? file_open_with_folders(path, flags | O_NOCTTY)
                                           : open(path, flags | O_NOCTTY, 0666);
    struct statfs status;

    if (fd < 0 && errno == EINTR)
        return fail("cannot open %s: it did not answer for %d s", path, OPENING_SECONDS);
    if (fd < 0 || fstatfs(fd, &status) < 0)
        return fail_errno("cannot open %s", path);
    /* /proc/self is root's supervisor, whoever's rights it has. */
    if (status.f_type == PROC_SUPER_MAGIC)
        return fail("cannot open %s: it is in /proc", path);
    return dup2(fd, target) < 0 ? fail_errno("cannot open %s", path) : 0;
}

/* An older client gives the descriptors themselves to an older daemon. */
static int take_attached(void)
{
    bool is_attachment = attachment_is(FIRST_ATTACHED_FD);
    int result = is_attachment ? attachment_take(FIRST_ATTACHED_FD, false) : 0;

    if (is_attachment && result == 0)
        attachment_tell(FIRST_ATTACHED_FD, "started", "");
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (!is_attachment)
            dup2(FIRST_ATTACHED_FD + fd, fd);
        close(FIRST_ATTACHED_FD + fd);
    }
    return result;
}

static int open_files(const void *context)
{
    const struct spec *spec = context;
    int flags = O_WRONLY | O_CREAT | O_APPEND | (spec->append ? 0 : O_TRUNC);

    if (spec->attached && take_attached() < 0)
        return -1;
    if (chdir(spec->work_dir) < 0)
        return fail_errno("cannot enter %s", spec->work_dir);
    if (spec->attached)
        return 0;
    if (redirect(spec, STDOUT_FILENO, spec->output, flags) < 0 ||
        dup2(STDOUT_FILENO, STDERR_FILENO) < 0 ||
        (spec->error && redirect(spec, STDERR_FILENO, spec->error, flags) < 0))
        return -1;
    return redirect(spec, STDIN_FILENO, spec->input, O_RDONLY);
}

static void interrupt(int number)
{
    (void)number;
}

/* The daemon has checked the group. */
static int take_group(const struct spec *spec, struct user *user)
{
    if (!spec->group || geteuid() != 0)
        return 0;
    if (count_parse(spec->group, &user->gid) < 0)
        return -1;

    gid_t gid = (gid_t)user->gid;

    /* Root's own job becomes nobody else, and so has its supervisors' group. */
    if (user->uid == 0 && gid != getegid() && setresgid(gid, gid, gid) < 0)
        return fail_errno("cannot take group %s", spec->group);
    return 0;
}

/* Only root can change its group. */
static void mention_lost_group(const struct spec *spec)
{
    if (spec->group && geteuid() != 0 && number_read(spec->group, NULL) != getegid())
        log_line("job %s has the group that its daemon was started with, and not %s",
                 spec->request.id, spec->group);
}

static int settle_in(const struct spec *spec, struct user *user)
{
    int64_t uid = 0;

    if (chdir("/") < 0 || count_parse(spec->user ? spec->user : "", &uid) < 0 ||
        user_of_uid(uid, user) < 0 || take_group(spec, user) < 0)
        return -1;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = interrupt}, NULL);
    alarm(OPENING_SECONDS);

    mode_t ours = umask((mode_t)spec->umask & 0777);
    int result = user_act_as(user, open_files, spec);

    alarm(0);
    umask(ours);
    return result;
}

/* For a cell that has no mount namespace, or whose user cannot pass through the base folder. */
static char *copy_script_to_tmpdir(const struct cell *cell, const char *text)
{
    AUTO_FREE char *tmpdir = namespace_tmpdir(cell);
    AUTO_FREE char *path = text_format("%s/.script-%s", tmpdir, cell->name);
    AUTO_CLOSE int fd = file_open_private(path, O_WRONLY | O_CREAT | O_EXCL);

    if (fd < 0 || file_write_all(fd, text, strlen(text)) < 0 || fchmod(fd, 0500) < 0) {
        error_set_errno("cannot store the script in %s", tmpdir);
        return NULL;
    }
    return TAKE(path);
}

static char *find_script(const struct cell *cell, const char *text)
{
    AUTO_FREE char *path = view_script_path(cell);

    return access(path, X_OK) == 0 ? TAKE(path) : copy_script_to_tmpdir(cell, text);
}

/* Those of Slurm's variables that only the job's own process knows. */
static void add_own_variables(const struct cell *cell)
{
    AUTO_FREE char *tmpdir = namespace_tmpdir(cell);
    AUTO_STRINGS struct strings variables = {0};

    items_add(&variables, "SLURM_TMPDIR", tmpdir);
    items_add_number(&variables, "SLURM_TASK_PID", getpid());
    items_add_number(&variables, "SLURM_JOB_GID", getegid());
    items_add_number(&variables, "SLURM_PRIO_PROCESS", getpriority(PRIO_PROCESS, 0));
    STRINGS_EACH (variable, &variables)
        putenv(text_copy(variable));
}

/* Like Slurm, we make a TMPDIR that is missing, and replace one that is of no use. */
static bool prepare_tmpdir(const struct cell *cell)
{
    const char *path = getenv("TMPDIR");

    if (!path || ((mkdir(path, 0700) == 0 || errno == EEXIST) && access(path, W_OK | X_OK) == 0))
        return path;
    log_line("cell %s: cannot use TMPDIR=%s: %s", cell->id, path, strerror(errno));
    return false;
}

static int be_job(const struct cell *cell, const struct step *step)
{
    const struct spec *spec = step->context;
    AUTO_STRINGS struct strings words = {0};
    struct step command = *step;

    clearenv();
    STRINGS_EACH (variable, &spec->request.environment)
        putenv(variable);
    umask((mode_t)spec->umask & 0777);
    if (spec->gpu_numbers)
        slots_show_gpus((enum gpu_maker)spec->gpu_maker, spec->gpu_numbers);
    if (spec->speaks_slurm)
        add_own_variables(cell);
    command.keeps_tmpdir = spec->keeps_tmpdir && prepare_tmpdir(cell);
    if (spec->script) {
        strings_add(&words, find_script(cell, spec->script));
        if (!words.items[0]) {
            log_line("cell %s: %s", cell->id, error_text());
            return EXIT_OWN_FAILURE;
        }
    }
    STRINGS_EACH (word, &spec->argv)
        strings_add(&words, text_copy(word));
    strings_add(&words, NULL);
    command.context = words.items;
    if (spec->has_terminal && terminal_adopt(STDIN_FILENO) < 0)
        log_line("cell %s: %s", cell->id, error_text());
    /* Only now, with the user's rights alone: the limits are the client's word. */
    if (rlimits_adopt(&spec->rlimits) < 0 && spec->insists_on_rlimits)
        log_line("cell %s: %s", cell->id, error_text());
    return step_exec(cell, &command);
}

int job_start(const struct spec *spec, const struct config *config, int report_fd)
{
    static char gpu_numbers[] = "SLURM_JOB_GPUS";
    AUTO_USER struct user user = {0};
    AUTO_STRINGS struct strings annotations = {0};
    struct request request = spec->request;

    if (settle_in(spec, &user) < 0) {
        error_blame_users_file();
        return report_refusal(report_fd, NULL, fault_for_report(config, 0));
    }
    mention_lost_group(spec);
    items_add(&annotations, MARK, "1");
    items_add(&annotations, FOLLOWS_TIMING, "1");
    items_add(&annotations, LABEL, spec->label);
    request.user = &user;
    request.can_wait = true;
    /* Its steps may have memory limits of their own. */
    request.measured = spec->speaks_slurm;
    request.title = spec->name;
    request.script = spec->script;
    if (!spec->speaks_slurm)
        request.announce_ending = farewell_say;
    else if (spec->script)
        request.announce_ending = farewell_say_as_slurm;
    request.gpus = spec->fenced ? request.gpus : -1;
    request.policies =
        (struct policies){.slots = SLOTS_RESERVED, .gpu_numbers_variable = gpu_numbers};
    request.annotations = annotations;
    return front_run(&request, config, be_job, spec, report_fd);
}

bool job_was_started_in(const struct cell *cell)
{
    return items_number(&cell->annotations, MARK, 0);
}

const char *job_label_of(const struct cell *cell)
{
    return items_text(&cell->annotations, LABEL, cell->id);
}

bool job_follows_timing(const struct cell *cell)
{
    return items_number(&cell->annotations, FOLLOWS_TIMING, 0);
}
