#include "plugins/node.h"

#include "base/file.h"
#include "base/memory.h"
#include "linux/machine.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Found once, because a child of a threaded daemon must not take its locks. */
static char name[256];
static pid_t stepd;

struct strings node_arguments(void)
{
    AUTO_CLOSE int fd = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    size_t length = 0;
    AUTO_FREE char *text = fd < 0 ? NULL : file_read_fd(fd, "the command line", 4 << 20, &length);
    struct strings words = {0};

    for (const char *word = text; word && word < text + length; word += strlen(word) + 1)
        strings_add(&words, text_copy(word));
    return words;
}

/* slurmd -N NAME, also as in -DvN NAME and -NNAME. */
static char *name_from_arguments(void)
{
    AUTO_STRINGS struct strings words = node_arguments();

    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        const char *option = *word == '-' ? word + 1 + strspn(word + 1, "bcDMsvZ") : "";

        if (*option == 'N' && (option[1] || i + 1 < words.count))
            return text_copy(option[1] ? option + 1 : words.items[i + 1]);
    }
    return NULL;
}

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
    bool in_slurmd = text_equal(command, "slurmd\n");
    const char *given = in_slurmd ? NULL : getenv("SLURMD_NODENAME");
    AUTO_FREE char *found = given ? text_copy(given) : name_from_arguments();

    if (!found)
        found = name_from_configuration();
    snprintf(name, sizeof name, "%s", found);
    stepd = in_slurmd ? 0 : getpid();
}

const char *node_name(void)
{
    return name;
}

pid_t node_stepd(void)
{
    return stepd;
}
