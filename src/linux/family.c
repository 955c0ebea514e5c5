#include "linux/family.h"

#include "base/memory.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

int family_tree_read(struct family_tree *tree)
{
    if (process_list_all(&tree->pids) < 0)
        return -1;
    tree->statuses = memory_zeroed((tree->pids.count + 1) * sizeof *tree->statuses);
    for (size_t i = 0; i < tree->pids.count; i++)
        if (process_status(tree->pids.items[i], &tree->statuses[i]) < 0)
            tree->statuses[i] = (struct process_status){.exited = true};
    return 0;
}

void family_tree_free(struct family_tree *tree)
{
    pids_free(&tree->pids);
    free_pointer(&tree->statuses);
}

static int compare(const void *one, const void *other)
{
    return *(const pid_t *)one - *(const pid_t *)other;
}

bool family_tree_descends(const struct family_tree *tree, size_t place, pid_t ancestor)
{
    const struct pids *pids = &tree->pids;

    if (tree->statuses[place].exited)
        return false;
    /* A PID that was given out again during the look could make a circle. */
    for (size_t generations = 0; generations < pids->count; generations++) {
        pid_t parent = tree->statuses[place].parent;
        const pid_t *found = bsearch(&parent, pids->items, pids->count, sizeof parent, compare);

        if (parent == ancestor || !found)
            return parent == ancestor;
        place = (size_t)(found - pids->items);
    }
    return false;
}

size_t family_signal_own(int number)
{
    AUTO_FAMILY_TREE struct family_tree tree = {0};
    pid_t self = getpid();
    size_t count = 0;

    family_tree_read(&tree);
    for (size_t i = 0; tree.statuses && i < tree.pids.count; i++) {
        if (family_tree_descends(&tree, i, self)) {
            process_ref_signal((struct process_ref){tree.pids.items[i], tree.statuses[i].start},
                               number);
            count++;
        }
    }
    return count;
}
