#include "plugins/node.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "linux/machine.h"
#include "slurm/slurmd_options.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* Found once, because a child of a threaded daemon must not take its locks. */
static char name[256];
static pid_t stepd;

/* As slurmd finds it. These functions are in no public header, and so are looked up. */
static char *name_from_configuration(void)
{
    char *(*of_host)(const char *) = dlsym(RTLD_DEFAULT, "slurm_conf_get_nodename");
    char *(*of_alias)(void) = dlsym(RTLD_DEFAULT, "slurm_conf_get_aliased_nodename");
    void (*release)(void *) = dlsym(RTLD_DEFAULT, "slurm_xfree");
    char *found = of_host ? of_host(machine_name()) : NULL;

    if (!found && of_alias)
        found = of_alias();
    if (!found && of_host)
        found = of_host("localhost");

    char *copy = text_copy(found ? found : machine_name());

    if (release)
        release(&found);
    return copy;
}

void node_identify(void)
{
    AUTO_FREE char *command = file_read("/proc/self/comm");
    AUTO_STRINGS struct strings words = command_line_of(getpid());
    bool in_slurmd = text_equal(command, "slurmd\n");
    const char *given = in_slurmd ? slurmd_option(&words, 'N') : getenv("SLURMD_NODENAME");

    stepd = in_slurmd ? 0 : getpid();
    if (in_slurmd && slurmd_is_named_later(&words))
        return;

    AUTO_FREE char *found = given ? text_copy(given) : name_from_configuration();

    snprintf(name, sizeof name, "%s", found);
}

const char *node_name(void)
{
    return *name ? name : NULL;
}

pid_t node_stepd(void)
{
    return stepd;
}

/* It listens on SPOOL/NODE_JOB.STEP, which is the one public sign of its job. Returns that job, or
 * 0. */
static uint32_t find_stepds_socket(struct sockaddr_un *address)
{
    AUTO_FREE char *prefix = text_format("%s_", name);
    AUTO_STRINGS struct strings fds = {0};

    folder_list("/proc/self/fd", false, &fds);
    STRINGS_EACH (fd, &fds) {
        socklen_t size = sizeof *address - 1;

        *address = (struct sockaddr_un){0};
        if (getsockname((int)strtol(fd, NULL, 10), (struct sockaddr *)address, &size) < 0 ||
            address->sun_family != AF_UNIX)
            continue;

        const char *job = text_after(path_name(address->sun_path), prefix);

        if (job)
            return (uint32_t)strtoul(job, NULL, 10);
    }
    return 0;
}

uint32_t node_stepds_job(void)
{
    struct sockaddr_un address;

    return find_stepds_socket(&address);
}

/* Another of its threads answers on that socket. These are the calls that pam_slurm_adopt makes. */
uid_t node_extern_steps_user(void)
{
    int (*connect_to)(const char *, const char *, slurm_step_id_t *, uint16_t *) =
        dlsym(RTLD_DEFAULT, "stepd_connect");
    uid_t (*ask_for_user)(int, uint16_t) = dlsym(RTLD_DEFAULT, "stepd_get_uid");
    struct sockaddr_un address;
    slurm_step_id_t step = {.job_id = find_stepds_socket(&address),
                            .step_id = SLURM_EXTERN_CONT,
                            .step_het_comp = NO_VAL};
    uint16_t protocol = 0;

    if (!connect_to || !ask_for_user || !step.job_id)
        return NO_USER;

    AUTO_FREE char *spool = path_parent(address.sun_path);
    AUTO_CLOSE int fd = connect_to(spool, name, &step, &protocol);

    return fd < 0 ? NO_USER : ask_for_user(fd, protocol);
}

/* Its type is public. Each of Slurm's programs has one. */
extern slurm_conf_t slurm_conf;

const slurm_conf_t *node_conf(void)
{
    return &slurm_conf;
}

bool node_has_our_container(void)
{
#ifdef SLURM_NAMESPACE
    const char *type = slurm_conf.namespace_plugin;
#else
    const char *type = slurm_conf.job_container_plugin;
#endif

    return type && strstr(type, "jobcell");
}

bool node_skips_spank_prolog(const slurm_conf_t *conf)
{
#ifdef PROLOG_FLAG_RUN_IN_JOB
    return conf->prolog_flags & PROLOG_FLAG_RUN_IN_JOB;
#else
    (void)conf;
    return false;
#endif
}
