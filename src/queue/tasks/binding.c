#include "queue/tasks/binding.h"

#include "base/items.h"
#include "base/memory.h"
#include "base/units.h"
#include "queue/compat/flags.h"
#include "resource/slots/allocator.h"
#include "resource/slots/slots.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define MOST_SETS 4096

static int parse_mask(const char *text, cpu_set_t *set)
{
    const char *digits = strncasecmp(text, "0x", 2) == 0 ? text + 2 : text;
    size_t length = strlen(digits);

    if (!length || length > CPU_SETSIZE / 4 || digits[strspn(digits, "0123456789abcdefABCDEF")])
        return fail("'%.40s' is not a mask, such as 0x3", text);
    for (size_t bit = 0; bit < length * 4; bit++)
        if (strtol((char[]){digits[length - 1 - bit / 4], '\0'}, NULL, 16) & (1 << bit % 4))
            CPU_SET(bit, set);
    return CPU_COUNT(set) ? 0 : fail("a mask is empty");
}

static int parse_number(const char *text, cpu_set_t *set)
{
    char *end = NULL;
    long number = strtol(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);

    if (!isdigit((unsigned char)*text) || *end || number >= CPU_SETSIZE)
        return fail("'%.40s' is not a number below %d", text, CPU_SETSIZE);
    CPU_SET((size_t)number, set);
    return 0;
}

/* ITEM[*TIMES],... */
static int parse_list(const char *text, bool has_masks, struct bind_rule *rule)
{
    AUTO_STRINGS struct strings items = strings_split(text, ",");

    rule->kind = BIND_LISTED;
    STRINGS_EACH (item, &items) {
        char *times_text = item;
        const char *value = strsep(&times_text, "*");
        cpu_set_t set = {0};
        int64_t times = 1;

        if ((has_masks ? parse_mask : parse_number)(value, &set) < 0 ||
            (times_text && count_parse(times_text, &times) < 0))
            return -1;
        if ((int64_t)rule->set_count + times > MOST_SETS)
            return fail("the list may have %d entries", MOST_SETS);
        for (; times > 0; times--) {
            rule->sets = memory_grow(rule->sets, rule->set_count, sizeof set);
            rule->sets[rule->set_count++] = set;
        }
    }
    return rule->set_count ? 0 : fail("the list is empty");
}

static const char *after_verbosity(const char *text, struct bind_rule *rule)
{
    AUTO_FREE char *first = text_copy_part(text, strcspn(text, ","));

    if (!text_has_word("v verbose q quiet", " ", first))
        return text;
    rule->is_verbose = *first == 'v';
    return text + strlen(first) + (text[strlen(first)] == ',');
}

int binding_parse_cpus(const char *text, struct bind_rule *rule)
{
    const char *kind = after_verbosity(text, rule);
    const char *map = text_after(kind, "map_cpu:");
    const char *masks = text_after(kind, "mask_cpu:");
    AUTO_STRINGS struct strings words = strings_split(kind, ",");

    if (map || masks)
        return parse_list(map ? map : masks, masks, rule);
    STRINGS_EACH (word, &words) {
        /* The queue gives a step CPUs that lie together, so a socket's are all that it has. */
        if (text_has_word("no none socket sockets ldom ldoms rank_ldom", " ", word))
            rule->kind = BIND_NONE;
        else if (text_has_word("thread threads core cores rank", " ", word))
            rule->kind = BIND_IN_TURN;
        else if (*after_verbosity(word, rule))
            return fail("cannot honour '%.40s'; there are none, threads, cores, rank, sockets, "
                        "ldoms, map_cpu:LIST and mask_cpu:LIST",
                        word);
    }
    return 0;
}

int binding_parse_gpus(const char *text, struct bind_rule *rule)
{
    const char *kind = after_verbosity(text, rule);
    const char *map = text_after(kind, "map_gpu:");
    const char *masks = text_after(kind, "mask_gpu:");
    const char *single = text_after(kind, "single:");
    const char *per_task = text_after(kind, "per_task:");

    if (map || masks)
        return parse_list(map ? map : masks, masks, rule);
    if (single || per_task) {
        rule->kind = single ? BIND_SINGLE : BIND_IN_TURN;
        if (count_parse(single ? single : per_task, &rule->count) < 0)
            return -1;
        return rule->count && rule->count <= MOST_SETS ? 0 : fail("the count is out of range");
    }
    if (text_has_word("none closest", " ", kind))
        rule->kind = BIND_NONE;
    else if (*kind)
        return fail("cannot honour '%.40s'; there are none, closest, per_task:N, single:N, "
                    "map_gpu:LIST and mask_gpu:LIST",
                    kind);
    return 0;
}

/* Unasked, Slurm binds the tasks if they use up the step's CPUs. */
static int prepare_cpus(const struct task_plan *plan, struct binding *binding)
{
    struct bind_rule *rule = &binding->cpus;

    binding->topology = topology_of_self();
    rule->count = items_number(&plan->flags, PLAN_THREADS, 1);
    if (binding->topology && getenv("JOBCELL_CORES") &&
        !flags_has(&plan->flags, PLAN_UNSUPERVISED) &&
        rule->count * plan->tasks == CPU_COUNT(&binding->topology->allowed))
        rule->kind = BIND_IN_TURN;
    return binding_parse_cpus(items_text(&plan->flags, "cpu-bind", ""), rule);
}

static int prepare_gpus(const struct strings *flags, struct bind_rule *rule)
{
    int64_t per_task = items_number(flags, "gpus-per-task", 0);
    int64_t per_gpu = items_number(flags, "ntasks-per-gpu", 0);

    if (per_task > 0)
        *rule = (struct bind_rule){BIND_IN_TURN, per_task};
    else if (per_gpu > 0)
        *rule = (struct bind_rule){BIND_SINGLE, per_gpu};
    return binding_parse_gpus(items_text(flags, "gpu-bind", ""), rule);
}

int binding_prepare(const struct task_plan *plan, struct binding *binding)
{
    if (prepare_cpus(plan, binding) < 0)
        return fail_in("--cpu-bind");
    return prepare_gpus(&plan->flags, &binding->gpus) < 0 ? fail_in("--gpu-bind") : 0;
}

void binding_free(struct binding *binding)
{
    free_pointer(&binding->cpus.sets);
    free_pointer(&binding->gpus.sets);
    free_pointer(&binding->topology);
}

/* With more tasks than CPUs, the turns go round again. */
static bool take_turn(struct binding *binding, cpu_set_t *cpus)
{
    int64_t count = binding->cpus.count;

    if (allocate_cpus(binding->topology, &binding->taken, count, GRAIN_THREADS, cpus) < count) {
        CPU_ZERO(&binding->taken);
        if (allocate_cpus(binding->topology, &binding->taken, count, GRAIN_THREADS, cpus) < count)
            return false;
    }
    CPU_OR(&binding->taken, &binding->taken, cpus);
    return true;
}

static int take_listed(const struct binding *binding, int64_t rank, cpu_set_t *cpus)
{
    cpu_set_t outside = *cpus = binding->cpus.sets[(size_t)rank % binding->cpus.set_count];
    AUTO_FREE char *allowed = cpus_format(&binding->topology->allowed);

    cpus_remove(&outside, &binding->topology->allowed);
    return CPU_COUNT(&outside)
               ? fail("CPU binding outside of job step allocation, whose CPUs are %s", allowed)
               : 1;
}

int binding_next_cpus(struct binding *binding, int64_t rank, cpu_set_t *cpus)
{
    int is_bound = 0;

    if (!binding->topology)
        return 0;
    if (binding->cpus.kind == BIND_LISTED)
        is_bound = take_listed(binding, rank, cpus);
    else if (binding->cpus.kind == BIND_IN_TURN)
        is_bound = take_turn(binding, cpus);
    if (is_bound >= 0 && binding->cpus.is_verbose) {
        AUTO_FREE char *list = cpus_format(is_bound ? cpus : &binding->topology->allowed);

        dprintf(STDERR_FILENO, "cpu-bind: task %" PRId64 " has the CPUs %s\n", rank, list);
    }
    return is_bound;
}

/* By their places among the step's `total`. */
static cpu_set_t gpus_of(const struct bind_rule *rule, int64_t rank, int64_t total)
{
    cpu_set_t places = {0};

    if (rule->kind == BIND_LISTED)
        return rule->sets[(size_t)rank % rule->set_count];
    if (rule->kind == BIND_SINGLE)
        CPU_SET((size_t)(rank / rule->count % total), &places);
    for (int64_t i = 0; rule->kind == BIND_IN_TURN && i < rule->count; i++)
        CPU_SET((size_t)((rank * rule->count + i) % total), &places);
    return places;
}

static int narrow(const char *name, const struct bind_rule *rule, int64_t rank,
                  struct strings *variables)
{
    AUTO_STRINGS struct strings all = strings_split(getenv(name) ? getenv(name) : "", ",");
    AUTO_STRINGS struct strings own = {0};

    if (!all.count)
        return 0;

    const cpu_set_t places = gpus_of(rule, rank, (int64_t)all.count);

    for (size_t place = 0; place < all.count; place++)
        if (CPU_ISSET(place, &places))
            strings_add(&own, text_copy(all.items[place]));
    if (own.count < (size_t)CPU_COUNT(&places))
        return fail("--gpu-bind: the step has only the GPUs 0 to %zu", all.count - 1);

    AUTO_FREE char *list = strings_join(&own, ",");
    AUTO_FREE char *from_zero = slots_count_off(list);

    items_add(variables, name, list);
    if (text_equal(name, "ROCR_VISIBLE_DEVICES"))
        items_add(variables, "HIP_VISIBLE_DEVICES", from_zero);
    items_add_number(variables, "SLURM_GPUS_ON_NODE", (int64_t)own.count);
    if (rule->is_verbose)
        dprintf(STDERR_FILENO, "gpu-bind: task %" PRId64 " has %s=%s\n", rank, name, list);
    return 0;
}

int binding_name_gpus(const struct binding *binding, int64_t rank, struct strings *variables)
{
    static const char *const names[] = {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES",
                                        "ZE_AFFINITY_MASK", "JOBCELL_GPUS"};

    for (size_t i = 0; binding->gpus.kind != BIND_NONE && i < LENGTH(names); i++)
        if (narrow(names[i], &binding->gpus, rank, variables) < 0)
            return -1;
    return 0;
}
