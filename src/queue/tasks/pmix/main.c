/* `jobcell-pmix`: the launcher of a step that has --mpi=pmix. It is a program of its own, so that
 * no other command has to load OpenPMIx. */
#include "queue/tasks/launcher.h"

int main(int argc, char **argv)
{
    return launcher_main(argv + (argc > 0), &pmix_server);
}
