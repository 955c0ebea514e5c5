#include "slurm/settings.h"

#include "base/memory.h"
#include "base/path.h"
#include "slurm/controller.h"

int slurm_config_load(struct config *config, const char *node)
{
    AUTO_FREE char *folder = path_parent(slurm_conf_path());
    AUTO_FREE char *path = path_join(folder, "job_container.conf");

    /* Whoever can write slurm.conf can have slurmd run anything as root. */
    return config_load_for_scheduler(
        config, node, &(struct config_file){.path = path, .companion = slurm_conf_path()});
}
