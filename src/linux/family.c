#include "linux/family.h"

#include "base/memory.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static int compare_parents(const void *one, const void *other)
{
    return ((const struct family_member *)one)->status.parent -
           ((const struct family_member *)other)->status.parent;
}

int family_tree_read(struct family_tree *tree)
{
    AUTO_PIDS struct pids pids = {0};

    if (process_list_all(&pids) < 0)
        return -1;
    tree->members = memory_zeroed((pids.count + 1) * sizeof *tree->members);
    for (size_t i = 0; i < pids.count; i++)
        if (process_status(pids.items[i], &tree->members[tree->count].status) == 0)
            tree->members[tree->count++].pid = pids.items[i];
    qsort(tree->members, tree->count, sizeof *tree->members, compare_parents);
    return 0;
}

void family_tree_free(struct family_tree *tree)
{
    free_pointer(&tree->members);
    tree->count = 0;
}

/* The place of the first child of `parent`, or of whatever follows where it would be. */
static size_t find_first_child(const struct family_tree *tree, pid_t parent)
{
    size_t low = 0;

    for (size_t high = tree->count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (tree->members[middle].status.parent < parent)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void family_tree_walk(const struct family_tree *tree, pid_t top, family_visitor *visit,
                      void *context)
{
    AUTO_PIDS struct pids parents = {0};

    pids_add(&parents, top);
    for (size_t i = 0; i < parents.count; i++) {
        pid_t parent = parents.items[i];

        for (size_t place = find_first_child(tree, parent);
             place < tree->count && tree->members[place].status.parent == parent; place++) {
            const struct family_member *member = &tree->members[place];

            /* A PID that was given out again during the look could make a circle. */
            if (member->pid == top)
                continue;
            pids_add(&parents, member->pid);
            if (!member->status.exited)
                visit(member, context);
        }
    }
}

static void send_signal(const struct family_member *member, void *number)
{
    process_ref_signal((struct process_ref){member->pid, member->status.start}, *(int *)number);
}

void family_signal_own(int number)
{
    AUTO_FAMILY_TREE struct family_tree tree = {0};

    family_tree_read(&tree);
    family_tree_walk(&tree, getpid(), send_signal, &number);
}
